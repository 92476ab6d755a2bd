"""The papers' experiments as settings. A setting that the user gives wins over the preset's."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Preset(NamedTuple):
    label: str
    settings: Mapping[str, Any]


_DENIZ = {
    "searcher": "mtlbo-md",
    "initializer": "igr",
    "classifier": "logistic:C=1000000",
    "metric": "accuracy",
    "encoding": "ordinal",
    "validation": "none",
    "max_rows": 10_000,
}

PRESETS = {
    "deniz-table2": Preset("Deniz and Kiziloz, Table 2", _DENIZ | {"population": 20, "generations": 30}),
    "deniz-figure5": Preset("Deniz and Kiziloz, Figure 5", _DENIZ | {"population": 40, "generations": 60}),
}
