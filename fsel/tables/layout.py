"""The layout of delimited text, worked out from its first lines: separator, header and decimal mark."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from statistics import median

from fsel.errors import FselError
from fsel.tables.limits import MAX_COLUMNS, MAX_LINE, check_line, check_shape
from fsel.tables.names import target_rank
from fsel.tables.options import DECIMALS, SEPARATORS, ReadOptions
from fsel.tables.spelling import is_gap, is_number, marks

csv.field_size_limit(2**31 - 1)  # pandas has no such limit, and both must agree

Row = list[str]
_ROWS, _COLUMNS = 120, 40  # how much of the head is looked at cell by cell
_CHANGED_BY_PARSING = re.compile(r"\+\d+|0\d+|\d{16,}|(?i:true|false)").fullmatch


@dataclass(frozen=True)
class Layout:
    """Rows are counted from 0 here, blank ones included."""

    separator: str
    """A space stands for any run of spaces and tabs."""
    header: int | None
    start: int
    """The first row of data."""
    names: Row
    """One for each column, empty where the file gives none."""
    needed: int
    """How many cells a row must have. The columns after these look empty."""
    decimal: str
    verbatim: list[int]
    """Columns to keep as text, because parsing would change how they are written: 007, +1, TRUE."""
    warnings: list[str]


def split(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[Row]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def is_blank(row: Row) -> bool:
    return not any(map(str.strip, row))


def find_layout(text: bytes, options: ReadOptions) -> Layout:
    lines = _head(text, options.header or 0)
    if options.separator:
        separator = SEPARATORS.get(options.separator, options.separator)
    elif hint := re.fullmatch(r'"?sep=([,;\t|])"?\s*', lines[0]):
        separator = hint[1]
    else:
        separator = _separator(lines[max((options.header or 0) - 1, 0) :] or lines)
    rows = {number: row for number, row in enumerate(split(lines, separator)) if not is_blank(row)}
    if not rows:
        raise FselError("The file holds no table. Check that it was saved or exported whole.", "file")
    header, start = _header(rows, options)
    body = [row for number, row in rows.items() if number >= start]
    if not body:
        raise FselError("The file has column names but no rows of data. Check that it was exported whole.", "file")
    names, needed = _names([] if header is None else rows[header], body)
    check_shape(0, len(names))
    columns = _sample([row for row in body if len(row) >= needed][:_ROWS], needed)
    decimal, warnings = (DECIMALS[options.decimal], []) if options.decimal else _decimal(columns, separator)
    if skipped := [number for number in rows if number < start and number != header]:
        first = next(filter(str.strip, rows[skipped[0]]))[:40]
        warnings.append(
            f"Skipped {len(skipped)} line(s) above the data, from line {skipped[0] + 1} ({first!r}), as a title or "
            "units. If that is wrong, set the header line."
        )
    verbatim = [position for position, cells in columns.items() if any(map(_CHANGED_BY_PARSING, set(cells)))]
    return Layout(separator, header, start, names, needed, decimal, verbatim, warnings)


def _head(text: bytes, skip: int) -> list[str]:
    """Up to 1,000 lines; of a wide table, a few."""
    lines: list[str] = []
    size = long = 0
    for line in iter(partial(io.BytesIO(text).readline, MAX_LINE), b""):
        if len(line) > MAX_COLUMNS:
            check_line(line, len(lines) + 1)
        lines.append(line.decode())
        if len(lines) > skip:
            size, long = size + len(line), long + (len(line) > 2**14)
            if len(lines) >= skip + 1000 or (size > 2**17 and long >= 8):
                break
    return lines or [""]


def _width(rows: Iterable[Row]) -> int:
    """The usual number of cells. Long rows weigh more, so that a long preamble does not outvote a short table."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width] * min(width, 4) ** 2, width))


def _separator(lines: list[str]) -> str:
    """The one that gives rows of one length, whose cells do not look as if they could be split further."""
    steady, clean = {}, {}
    for separator in "\t;|, ":
        if not any(separator in line for line in lines) and not (separator == " " and "\t" in steady):
            continue
        rows = [row for row in split(lines, separator) if not is_blank(row)]
        if not rows or (width := _width(rows)) == 1:
            continue
        lengths = [len(row) for row in rows]
        title = min(lengths.index(width), len(rows) // 2)
        steady[separator] = lengths.count(width) / (len(rows) - title)
        cells = [cell.strip() for row in [row for row in rows if len(row) == width][:20] for cell in row[:_COLUMNS]]
        clean[separator] = sum(map(_cleanliness, cells)) / len(cells)
    if steady.get("\t", 0) >= min(steady.get(" ", 0), 1):
        steady.pop(" ", None)  # tabs give way to runs of white space only where some are doubled
    return max(steady, key=lambda separator: min(steady[separator], 1) * clean[separator], default=",")


def _cleanliness(cell: str) -> float:
    if re.search(r"[\t;|]|,$", cell) or ("," in cell and not is_number(cell)):
        return 0.2
    if " " in cell:
        return 0.8
    return 0.9 if "," in cell else 1


def _sample(rows: list[Row], width: int) -> dict[int, list[str]]:
    """The cells of each column; of a wide table, those of the first and last columns."""
    positions = [position for position in range(width) if min(position, width - 1 - position) < _COLUMNS]
    return {position: [row[position].strip() for row in rows] for position in positions}


class _Votes:
    """Tells names from data: a name is a word above numbers, or one that a column of categories never repeats."""

    def __init__(self, rows: list[Row]) -> None:
        self.width = _width(rows)
        self.numeric: set[int] = set()
        self.categories: dict[int, Counter[str]] = {}
        full = [row for row in rows if len(row) == self.width]
        for position, cells in _sample(full, self.width).items():
            filled = [cell for cell in cells[:_ROWS] if not is_gap(cell)]
            counts = Counter(cells)
            if filled and 2 * sum(map(is_number, filled)) >= len(filled):
                self.numeric.add(position)
            elif filled and 2 * sum(counts[cell] > 1 for cell in filled) >= len(filled):
                self.categories[position] = counts
        self.usual = median(map(_filled, full[-_ROWS:]))
        self.used = sum(map(bool, map(str.strip, map("".join, zip(*full[:_ROWS], strict=True)))))

    def count(self, row: Row) -> tuple[int, int]:
        """How many cells look like names, and how many like data."""
        row = [""] * (len(row) == self.width - 1 and self.used == self.width) + row
        cells = {p: row[p].strip() for p in (*self.numeric, *self.categories) if p < len(row)}
        data = [
            is_number(cell) if position in self.numeric else self.categories[position][cell] > 1
            for position, cell in cells.items()
            if not is_gap(cell)
        ]
        return data.count(False), data.count(True)

    def is_full(self, row: Row) -> bool:
        """Not a title, which fills a cell or two."""
        return 2 * _filled(row) > self.usual or (self.used == len(row) == 2 and not row[0].strip())

    def is_data(self, row: Row) -> bool:
        names, data = self.count(row)
        return self.is_full(row) and data >= max(names, 1)

    def is_numbered_header(self, row: Row, below: Row) -> bool:
        """Names may be numbers: 0, 1, 2 from pandas, or years, or wavelengths beside `class`."""
        if self.count(row)[0] and any(target_rank(cell) > 1 and cell not in below for cell in (row[0], row[-1])):
            return True
        steps, steps_below = _steps(row), _steps(below)
        if len(steps) >= 2 and set(steps) == {1} and row[0].strip() in ("", "0", "1") and set(steps_below) != {1}:
            return row[0].strip() != "1" or len(steps) >= 5
        ordered = all(step > 0 for step in steps) or (len(steps) >= 10 and all(step < 0 for step in steps))
        even = len(steps) >= 8 and len(set(steps)) == 1 and len(set(steps_below)) > 1
        words = [cell.strip() for cell in row[:_COLUMNS] + row[-1:] if not is_number(cell.strip()) and cell.strip()]
        new = self.count(row)[0] > 0 and not any(seen[word] > 1 for seen in self.categories.values() for word in words)
        return ordered and (
            even or (new and len(steps) >= 1 and all(map(float.is_integer, steps))) or (new and len(steps) >= 5)
        )


def _filled(row: Row) -> int:
    return len(row) - list(map(str.strip, row)).count("")


def _steps(row: Row) -> list[float]:
    numbers = [float(cell.replace(",", ".")) for cell in row[:_COLUMNS] if re.fullmatch(r"-?\d+([.,]\d+)?", cell)]
    return [round(after - before, 6) for before, after in pairwise(numbers)]


def _header(rows: dict[int, Row], options: ReadOptions) -> tuple[int | None, int]:
    """The row of names, if any, and the first row of data."""
    if options.header:
        if options.header - 1 not in rows:
            raise FselError(f"Line {options.header} is blank or past the end. Choose the line of names.", "header")
        return options.header - 1, min((number for number in rows if number >= options.header), default=options.header)
    votes = _Votes(list(rows.values()))
    full = [number for number, row in rows.items() if votes.is_full(row)] or list(rows)
    data = next((number for number in full if votes.is_data(rows[number])), None)
    above = full[:1] if data is None else [number for number in full if number < data]
    if data is not None and not any(len(rows[number]) >= votes.width - 1 for number in above):
        below = next((row for number, row in rows.items() if number > data), [])
        if below and votes.is_numbered_header(rows[data], below):
            above, data = [data], None
    if options.header == 0 or not above:
        return None, next(number for number, row in rows.items() if number >= full[0] or not _is_title(row, votes))
    # Group names above the header and units below it repeat themselves or leave gaps.
    header = above[0] if options.transpose else max(above, key=lambda number: _naming(number, rows, votes))
    after = [number for number in rows if number > header]
    while after and data is not None and after[0] < data and not options.transpose and _is_units(rows[after[0]], votes):
        del after[0]
    return header, after[0] if after else header + 1


def _naming(number: int, rows: dict[int, Row], votes: _Votes) -> tuple[bool, int, bool]:
    """How well a row would do as the header. A title is of another length, or has a blank line below it."""
    row = rows[number]
    fits = len(row) >= votes.used - 1 and is_blank(row[votes.width :])
    return fits, len({*map(str.strip, row), ""}), number + 1 in rows


def _is_title(row: Row, votes: _Votes) -> bool:
    return len(row) != votes.width or not votes.count(row)[1]


def _is_units(row: Row, votes: _Votes) -> bool:
    """Words above numbers, or dashes alone, and nothing like data."""
    words = {position for position, cell in enumerate(row) if not is_gap(cell.strip())}
    return not votes.count(row)[1] and (not words or bool(words & votes.numeric))


def _names(header: Row, body: list[Row]) -> tuple[Row, int]:
    """A name for each column, and how many cells a row must have."""
    width = _width(body)
    names = [name.strip() for name in header]
    if names and names[0].startswith("# ") and len(names) > 1:  # NumPy's savetxt makes the header a comment
        names[0] = names[0][2:] if not names[0].startswith("# of") else names[0]
    elif names[:1] == ["#"] and len(names) == width + 1:
        del names[0]
    while len(names) > width and not names[-1]:
        names.pop()
    used = width
    while used > 1 and not any(row[used - 1].strip() for row in body if len(row) == width):
        used -= 1
    if names and len(names) == used - 1 and _are_row_names([row[0] for row in body]):
        names.insert(0, "")  # R's write.table gives the row names no header
    elif names and len(names) < used:
        return names, len(names)  # ragged: the parser names the line
    named = max((position + 1 for position, name in enumerate(names) if name), default=0)
    return names + [""] * (width - len(names)), max(used, named)


def _are_row_names(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) > 1 and all(cell.isdigit() or not is_number(cell) for cell in cells)


def _decimal(columns: dict[int, list[str]], separator: str) -> tuple[str, list[str]]:
    """The decimal mark, and a warning if no cell settles it: 1,234 and 1.234 can be read both ways."""
    marked = [cell for cells in columns.values() for cell in set(cells) if "." in cell or "," in cell]
    seen = Counter(map(marks, marked))
    if seen["."] or seen[","]:
        return "," if seen[","] > seen["."] else ".", []
    doubtful = sorted(cell for cell in marked if marks(cell) and ("," in cell or separator == ";"))
    if not doubtful:
        return ".", []
    mark, name, other = (",", "comma", "point") if "," in doubtful[0] and separator == ";" else (".", "point", "comma")
    return mark, [
        f"Numbers such as {doubtful[0]} can be read two ways, and were read with a decimal {name}. "
        f"If that is wrong, set decimal to {other}."
    ]
