"""The generated inputs."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

import fsel
from fsel.runs.config import RunConfig
from fsel.runs.jobs import Jobs
from fsel.runs.store import StoredRun

BUDGET = 200  # evaluations
TELLING = 8  # columns that differ between the classes


@dataclass
class Table:
    path: Path
    rows: int
    columns: int

    def __post_init__(self):
        rng = np.random.default_rng(0)
        labels, values = rng.integers(0, 2, self.rows), rng.normal(size=(self.rows, self.columns))
        values[:, :TELLING] += np.outer(labels, np.linspace(1.5, 0.5, TELLING))
        frame = pd.DataFrame(values.round(3)).add_prefix("f")
        frame.assign(**{"class": np.where(labels, "case", "control")}).to_csv(self.path, index=False)

    def __str__(self):
        return f"{self.rows:,} × {self.columns:,}"

    @cached_property
    def data(self):
        return fsel.load(self.path)

    @cached_property
    def stored(self):
        """The folder of a finished run."""
        folder = self.path.with_suffix("")
        Jobs().start(self.data, RunConfig.of({"max_evaluations": BUDGET}), StoredRun(folder)).wait()
        return folder
