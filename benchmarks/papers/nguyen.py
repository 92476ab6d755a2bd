"""Nguyen, Xue, Ishibuchi, Andreae and Zhang (2017)."""

import numpy as np
import pandas as pd

from benchmarks.papers.bench import Bench, Table
from fsel import pareto
from fsel.runs.fronts import hypervolume, median_front, pooled_front

PAPER = {"moead-mrps": 0.774, "spea2": 0.759, "moead": 0.753, "nsga2": 0.739, "omopso": 0.723}  # Table 1


def _area(front: pd.DataFrame, features: int) -> str:
    return f"{pareto.hypervolume(np.column_stack([front['size'] / features, 1 - front['score']])):.3f}"


def hypervolumes(bench: Bench) -> Table:
    """Musk1, 5-NN accuracy: 10-fold on the 70% that is searched, and on the 30% that is held out."""
    data = bench.load("musk1")
    for searcher, paper in PAPER.items():
        results = bench.runs(data, preset="nguyen-mrps", searcher=searcher, metric="accuracy", validation="holdout")
        row = {"Searcher": searcher, "Paper": paper}
        for rows in ("test", "search"):
            volumes = pd.Series([hypervolume(result, rows) for result in results])
            row[f"{rows.title()} rows"] = f"{volumes.mean():.3f} ± {volumes.std():.3f}"
        yield row | {
            "Median front, test": _area(median_front(results, "test"), len(data.features)),
            "Pooled front, test": _area(pooled_front(results, "test"), len(data.features)),
            "Smallest subset": f"{np.mean([result.front['size'].min() for result in results]):.0f}",
        }
