"""From a file or a DataFrame to a Dataset: `read`, then `assign`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsel.errors import FselError, unknown
from fsel.tables.dataset import Dataset
from fsel.tables.options import ReadOptions
from fsel.tables.raw import RawTable


def load(source: Any, target: Any = None, **options: Any) -> Dataset:
    """Read a path, a DataFrame or an upload. `options` are those of `ReadOptions`."""
    chosen = ReadOptions.of({"target": target, **options})
    return assign(read(source, chosen), chosen)


def read(source: Any, options: ReadOptions | None = None) -> RawTable:
    """Parse the source. Uses only the options in `PARSING`."""
    if isinstance(source, pd.DataFrame):
        return RawTable("table", source.rename(columns=str).reset_index(drop=True), {"format": "dataframe"})
    try:
        frame = pd.read_csv(source)
    except (OSError, ValueError) as error:
        raise FselError(f"Cannot read the file: {error}", "file") from None
    return RawTable(Path(getattr(source, "name", source)).name, frame, {"format": "text", "separator": ","})


def assign(raw: RawTable, options: ReadOptions | None = None) -> Dataset:
    """Give each column its role. Raises `AmbiguousTarget` when the target has to be named."""
    options = options or ReadOptions()
    table = raw.frame
    target = table.columns[-1] if options.target is None else options.target or None
    labels, classes = np.zeros(len(table)), []
    if target:
        if target not in table:
            raise unknown("column", target, table.columns, "target")
        table = table.dropna(subset=target).reset_index(drop=True)
        labels, classes = pd.factorize(table[target], sort=True)
    groups = options.groups if options.groups in table else None
    features = table.drop(columns=[name for name in (target, groups, *options.drop) if name])
    categories = {}
    for name in features.select_dtypes(exclude=["number", "bool"]):
        codes, levels = pd.factorize(features[name], sort=True)
        features[name], categories[name] = np.where(codes < 0, np.nan, codes), tuple(map(str, levels))
    values = features.to_numpy(float)
    names = tuple(map(str, classes))
    return Dataset(
        raw.name,
        table,
        tuple(features),
        values,
        categories,
        target,
        names,
        labels.astype(np.int32),
        groups,
        reading=raw.reading,
    )


def from_arrays(X: Any, y: Any = None, groups: Any = None) -> Dataset:
    """A Dataset whose features are all the columns of X, in order. An array's are named x0, x1 ..."""
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).add_prefix("x")
    extra = {name: np.asarray(given) for name, given in (("target", y), ("groups", groups)) if given is not None}
    return load(frame.assign(**extra), y is not None and "target", groups="groups")


def describe(dataset: Dataset) -> dict[str, Any]:
    """What `fsel inspect --json` prints."""
    return {
        "rows": dataset.rows,
        "target": dataset.target,
        "features": list(dataset.features),
        "categorical": list(dataset.categories),
        "classes": dataset.class_counts,
        "left_out": dict(dataset.left_out),
    }
