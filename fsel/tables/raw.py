"""A table as it was read, before its columns have roles."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class RawTable:
    """`fsel.tables.loading.read` makes one, and `assign` turns it into a Dataset as often as needed."""

    name: str
    frame: pd.DataFrame
    """Every row and column, under unique text names."""
    reading: Mapping[str, Any]
    """How the file was read, as plain JSON values."""
    warnings: tuple[str, ...] = ()
