"""Anusha and Sathiaseelan (2015)."""

import numpy as np
import pandas as pd

from benchmarks.papers.bench import Bench, Table, best
from fsel.tables.loading import from_arrays

# Tables 1 and 2: the clusters, and the silhouette without and with feature selection.
PAPER = {"ionosphere": (2, 0.14, 0.96), "iris": (3, 0.16, 0.82), "wine": (3, 0.15, 0.86), "seeds": (3, 0.36, 0.74)}


def silhouettes(bench: Bench) -> Table:
    """The silhouette of k-means on standardised columns, with all features and with the front's best subset."""
    for name, (clusters, without, selected) in PAPER.items():
        table = bench.table(name).drop(columns="class")
        data = from_arrays(table.loc[:, table.nunique() > 1])  # the paper counts no constant column
        results = bench.runs(data, preset="fs-nlmoga", clusters=clusters, metric="auto", validation="none")
        tops = pd.DataFrame(map(best, results))
        yield {
            "Data": name,
            "All, paper": without,
            "All, ours": f"{np.mean([result.all_features.search_score for result in results]):.2f}",
            "Selected, paper": selected,
            "Selected, ours": f"{tops.search_score.mean():.2f}",
            "Features": f"{tops['size'].mean():.1f} of {len(data.features)}",
        }
