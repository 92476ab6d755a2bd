"""A table as it was read, before its columns have roles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fsel.errors import FselError, listed
from fsel.tables.limits import check_shape
from fsel.tables.names import target_rank
from fsel.tables.options import DECIMALS, ReadOptions
from fsel.tables.spelling import missing_words, spelt


@dataclass(frozen=True, eq=False)
class Parsed:
    """What the reader of a format returns."""

    frame: pd.DataFrame
    """Ours to change. Its own column names and index do not count."""
    names: Sequence[str]
    """Empty where the file gives none. They may repeat."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    target: str | None = None
    row_names: Sequence[str] = ()
    lines: np.ndarray | None = None


@dataclass(frozen=True, eq=False, repr=False)
class RawTable:
    """`fsel.tables.loading.read` makes one, and `assign` turns it into a Dataset as often as needed."""

    name: str
    frame: pd.DataFrame
    """Every row and column, under unique text names."""
    lines: np.ndarray
    """Each row's number as the user would look it up: its line in a text file, its row in a sheet."""
    reading: Mapping[str, Any]
    """How the file was read, as plain JSON values."""
    warnings: tuple[str, ...] = ()
    target: str | None = None
    """The target, where the format marks one."""
    unnamed: frozenset[str] = frozenset()
    """The columns whose names we made up."""
    row_names: frozenset[str] = frozenset()
    """The columns that were a DataFrame's index, or the header before transposing."""

    @classmethod
    def of(cls, name: str, parsed: Parsed, options: ReadOptions) -> "RawTable":
        if options.transpose:
            parsed = _transposed(parsed)
        rows, width = parsed.frame.shape
        check_shape(rows, width)
        names, repeated = unique_names(parsed.names)
        frame = parsed.frame
        frame.columns, frame.index = pd.Index(names), pd.RangeIndex(rows)
        lines = np.arange(1, rows + 1) if parsed.lines is None else parsed.lines
        unnamed = [name for name, given in zip(names, parsed.names, strict=True) if not given]
        if rows and unnamed and (blank := _blank(frame, unnamed)):
            frame = frame.drop(columns=blank)
        if frame.empty:
            raise FselError("The table is empty. Check that it was saved or exported whole.", "file")
        warnings = list(parsed.warnings)
        if repeated:
            warnings.append(f"Column names repeat, so the later ones are called {listed(repeated)}.")
        reading = {
            "format": None,
            "compression": None,
            "text_encoding": None,
            "separator": None,
            "header": None,
            "decimal": DECIMALS[options.decimal or "point"],
            "sheet": None,
            "transposed": options.transpose,
            "missing": missing_words(options),
            "columns": names,
            **parsed.reading,
        }
        marked = parsed.target, frozenset(unnamed), frozenset(parsed.row_names)
        return cls(name, frame, lines, reading, tuple(warnings), *marked)


def from_frame(frame: pd.DataFrame) -> Parsed:
    """A DataFrame as it is. An index that has a name becomes a column, since it may tell subjects apart."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels and frame.columns.nlevels == 1:
        frame = frame.reset_index(levels, allow_duplicates=True)
    names = [str(name) for name in frame.columns.tolist()]
    header = {"header": 0} if names == [str(position) for position in range(len(names))] else {}
    return Parsed(frame.copy(deep=False), names, header, row_names=list(map(str, levels)))


def unique_names(given: Sequence[str]) -> tuple[list[str], list[str]]:
    """A name of its own for each column, and those that had to change. A repeat is numbered as pandas does."""
    taken, names, repeated = set(given), [], []
    repeats: dict[str, int] = {}
    for position, original in enumerate(given, 1):
        name = stem = original or f"column_{position}"
        if stem in repeats or not original:
            while name in taken:
                repeats[stem] = repeats.get(stem, 0) + 1
                name = f"{stem}.{repeats[stem]}"
            repeated += [name] * bool(original)
        repeats.setdefault(stem, 0)
        taken.add(name)
        names.append(name)
    return names, repeated


def _blank(frame: pd.DataFrame, names: list[str]) -> list[str]:
    """Those of the columns that have no value. The first row rules out most of them at little cost."""
    first = dict(zip(frame.columns.tolist(), pd.isna(frame.iloc[0].to_numpy()), strict=True))
    empty = frame[[name for name in names if first[name]]].isna().all()
    return empty.index[empty.to_numpy(bool)].tolist()


def _transposed(parsed: Parsed) -> Parsed:
    """The first column becomes the names, and the names become the first column."""
    frame, samples = parsed.frame, list(parsed.names)
    check_shape(frame.shape[1], len(frame))
    names = [""] * len(frame)
    if frame.shape[1] and (any(samples) or not pd.api.types.is_numeric_dtype(frame.iloc[:, 0])):
        names = [_name(cell) for cell in frame.iloc[:, 0]]
        corner, frame, samples = samples[0], frame.iloc[:, 1:], samples[1:]
    cells = frame.to_numpy().T
    frame = pd.DataFrame(cells, dtype=cells.dtype, copy=False)
    row_names = []
    if any(samples):
        row_names = [] if target_rank(corner) else ["sample"]
        frame.insert(0, -1, samples)
        names.insert(0, "sample" if row_names else corner)
    return replace(parsed, frame=frame, names=names, lines=None, target=None, row_names=row_names)


def _name(cell: Any) -> str:
    return "" if pd.isna(cell) else spelt(cell) if isinstance(cell, float) else str(cell).strip()
