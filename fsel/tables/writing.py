"""Writing a table for people to open. Their text never becomes a spreadsheet formula."""

import io
import math
import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from xlsxwriter import Workbook

from fsel.errors import FselError
from fsel.tables.spelling import CURRENCY, marks

SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 16_384
SHEET_DIGITS = 15

_starts_formula = re.compile(r"\s*(?:[=@]|[+-].*\w)", re.DOTALL).match


def inert(cell: Any) -> Any:
    """Text that a spreadsheet would calculate gets a leading apostrophe. Numbers and a bare + or - stay as they are."""
    if isinstance(cell, str) and _starts_formula(cell) and not marks(re.sub(f"%|{CURRENCY}", "", cell).strip()):
        return "'" + cell
    return cell


def to_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8, without the index."""
    safe = _whole_again(frame).rename(columns=inert)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind not in "biufmM":
            safe.isetitem(position, pd.Series(map(inert, safe.iloc[:, position]), safe.index, dtype=object))
    # With these line ends a cell that holds either kind of line break is quoted.
    text = safe.to_csv(index=False, lineterminator="\r\n")
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Excel needs the mark to read accents


def to_excel(frame: pd.DataFrame) -> bytes:
    if len(frame) >= SHEET_ROWS or frame.shape[1] > SHEET_COLUMNS:
        raise FselError(
            f"An Excel sheet holds {SHEET_ROWS - 1:,} rows and {SHEET_COLUMNS:,} columns at most. Take CSV or Parquet."
        )
    file = io.BytesIO()
    # Row by row, this is twice as fast as pandas' writer, and its memory does not grow.
    with Workbook(file, {"constant_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
        sheet = book.add_worksheet("Subset")
        sheet.freeze_panes(1, 0)
        cells = _as_text(frame, _beyond_excel).astype(object).where(frame.notna(), None)
        for row, values in enumerate(chain([frame.columns], cells.itertuples(index=False, name=None))):
            for column, value in enumerate(values):
                if isinstance(value, (float, int, Decimal)) and math.isfinite(value):
                    (sheet.write_boolean if isinstance(value, bool) else sheet.write_number)(row, column, value)
                elif isinstance(value, date):
                    sheet.write_datetime(row, column, value)
                elif value is not None:  # `write` would make formulas and links of some text
                    sheet.write_string(row, column, str(value))
    return file.getvalue()


def to_parquet(frame: pd.DataFrame) -> bytes:
    return _as_text(frame, _beyond_parquet).to_parquet(index=False)


def _whole_again(frame: pd.DataFrame) -> pd.DataFrame:
    """A gap turns a column of whole numbers into floats, and 63 would be written as 63.0."""
    floats = frame.loc[:, [dtype.kind == "f" for dtype in frame.dtypes]]
    floats = pd.DataFrame(floats.to_numpy(float, na_value=math.nan), columns=floats.columns)
    whole = floats.isna().any() & (floats.isna() | ((floats % 1 == 0) & (floats.abs() < 2**53))).all()
    return frame.astype(dict.fromkeys(whole.index[whole.to_numpy(bool)], "Int64"))


def _as_text(frame: pd.DataFrame, test: Callable[[pd.Series], bool]) -> pd.DataFrame:
    return frame.astype({name: "str" for name, column in frame.items() if test(column)})


def _beyond_excel(column: pd.Series) -> bool:
    too_long = column.dtype.kind in "iu" and (column.astype(float).abs() >= 10**SHEET_DIGITS).any()
    return too_long or isinstance(column.dtype, pd.DatetimeTZDtype)


def _beyond_parquet(column: pd.Series) -> bool:
    """Such as cells of mixed types, or the intervals of `pd.cut`."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return False
    try:
        column.to_frame().to_parquet(index=False)
    except (pa.ArrowException, OverflowError, TypeError):
        return True
    return False
