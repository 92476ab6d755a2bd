"""Reading a study file."""

import tomllib
from pathlib import Path
from typing import Any

from fsel.errors import FselError, unknown
from fsel.runs.costs import read_costs
from fsel.studies.design import Design
from fsel.studies.grid import Study
from fsel.tables.dataset import Dataset
from fsel.tables.loading import load
from fsel.tables.raw import unique_names

_SHAPE = 'Write datasets = ["a.csv", {path = "b.csv", target = "class"}] above the first [section].'


def read_study(path: Path, folder: Path | None = None) -> Study:
    """Paths in the file count from `folder`, by default the file's own."""
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise FselError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise FselError(f"{path} is not TOML: {error}. Mend it.") from None
    for key in document:
        if key not in (keys := ("datasets", *Design.declarations())):
            raise unknown("key", key, keys)
    entries = document.pop("datasets", None)
    if not isinstance(entries, list) or not entries:
        raise FselError(f"The study names no data set. {_SHAPE}", "datasets")
    design, folder = Design.of(document), folder or path.parent
    names, tables = zip(*(_dataset(entry, folder) for entry in entries), strict=True)
    if isinstance(costs := design.settings.get("costs"), str) and "=" not in costs:
        settings = {**design.settings, "costs": read_costs(folder / costs, tables[0])}
        design = Design.of(document | {"settings": settings})
    return Study(dict(zip(unique_names(names)[0], tables, strict=True)), design)


def short_name(file_name: str) -> str:
    """`wdbc.csv.gz` gives `wdbc`."""
    path = Path(file_name)
    return (path.with_suffix("") if path.suffix in (".gz", ".bz2", ".xz", ".zip") else path).stem


def _dataset(entry: Any, folder: Path) -> tuple[str, Dataset]:
    options = dict(entry) if isinstance(entry, dict) else {"path": entry}
    if not isinstance(path := options.pop("path", None), str):
        raise FselError(f"A data set has no path. {_SHAPE}", "datasets")
    name = str(options.pop("name", short_name(path)))
    try:
        return name, load(folder / Path(path).expanduser(), **options)
    except FselError as error:
        raise FselError(f"{path}: {error}", "datasets") from None
