"""Ahari and Nasersharif (2016)."""

import pandas as pd

from benchmarks.papers.bench import Bench, Table

SETS = ("glass", "lung_cancer", "ionosphere", "wine")
KERNELS = {"linear": "linear-svm", "RBF": "rbf-svm:gamma=0.02", "polynomial": "poly-svm:degree=2,gamma=1,coef0=1"}
# Table 3: the accuracy and the number of features on each of the sets.
PAPER = {
    ("ga-e", "linear"): ((83.72, 7), (100, 24), (97.13, 11), (100, 8)),
    ("ga-e", "RBF"): ((88.38, 8), (100, 22), (98.57, 17), (100, 8)),
    ("ga-e", "polynomial"): ((74.41, 7), (100, 25), (97.65, 16), (100, 9)),
    ("ga-mi", "linear"): ((65.11, 5), (83.33, 21), (85.71, 8), (86.11, 4)),
    ("ga-mi", "RBF"): ((74.41, 8), (83.33, 16), (90, 7), (83.33, 4)),
    ("ga-mi", "polynomial"): ((62.79, 6), (83.33, 23), (90, 7), (80.55, 4)),
    ("ga-lap", "linear"): ((74.41, 4), (83.33, 10), (78.57, 15), (52.77, 1)),
    ("ga-lap", "RBF"): ((74.41, 4), (83.33, 22), (80, 3), (41.66, 1)),
    ("ga-lap", "polynomial"): ((30.23, 1), (83.33, 9), (72.85, 4), (44.44, 1)),
    ("moga-emi", "linear"): ((79.07, 4), (100, 22), (95.71, 10), (100, 5)),
    ("moga-emi", "RBF"): ((79.07, 7), (83.33, 20), (95.71, 17), (97.22, 6)),
    ("moga-emi", "polynomial"): ((76.74, 5), (100, 20), (97.86, 10), (100, 8)),
    ("moga-elap", "linear"): ((79.07, 7), (100, 18), (92.15, 7), (100, 4)),
    ("moga-elap", "RBF"): ((79.07, 8), (100, 11), (95.71, 12), (100, 2)),
    ("moga-elap", "polynomial"): ((88.37, 4), (100, 12), (97.86, 20), (100, 8)),
}


def table3(bench: Bench) -> Table:
    """Accuracy (features) on the 40% that guides the search, over the front's best five. Ours / the paper's."""
    tables = [bench.load(name) for name in SETS]
    for (preset, kernel), figures in PAPER.items():
        row = {"Method": preset, "Kernel": kernel}
        for name, data, (accuracy, size) in zip(SETS, tables, figures, strict=True):
            results = bench.runs(data, preset=preset, classifier=KERNELS[kernel], metric="accuracy", validation="none")
            fives = (result.front.nlargest(5, "search_score")[["search_score", "size"]].mean() for result in results)
            ours = pd.DataFrame(fives).mean()
            row[name] = f"{100 * ours['search_score']:.1f} ({ours['size']:.0f}) / {accuracy:.1f} ({size})"
        yield row
