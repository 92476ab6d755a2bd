"""How large a table may be. Readers check before they allocate."""

from fsel.errors import FselError

MAX_BYTES = 2**30
MAX_CELLS = 200_000_000
MAX_COLUMNS = 200_000
MAX_LINE = 2**24
MAX_SHEET_CELLS = 50_000_000  # a sheet is held whole, at 32 bytes a cell


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise FselError("The file holds more than the limit of 1 GB, unpacked. Use a sample of its rows.", "file")


def check_line(line: bytes, number: int) -> None:
    """Before a line is split. The margin allows for decimal commas and for separators in quotes."""
    if len(line) >= MAX_LINE or max(map(line.count, b",;\t|")) > 3 * MAX_COLUMNS:
        raise FselError(
            f"Line {number:,} is over the limit of {MAX_COLUMNS:,} columns or 16 MB. Filter the columns first.", "file"
        )


def check_shape(rows: int, columns: int, most_cells: int | None = None) -> None:
    most_cells = most_cells or MAX_CELLS
    if columns > MAX_COLUMNS:
        raise FselError(
            f"The table has {columns:,} columns, over the limit of {MAX_COLUMNS:,}. Filter the columns first.", "file"
        )
    if rows * columns > most_cells:
        raise FselError(
            f"The table has {rows:,} rows of {columns:,} columns, over the limit of {most_cells:,} cells. "
            "Use a sample of its rows.",
            "file",
        )
