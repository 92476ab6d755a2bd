"""AlSukker, Khushaba and Al-Ani (2010)."""

import numpy as np
import pandas as pd

import fsel
from benchmarks.papers.bench import Bench, Table, best, dataset

# Tables I and II, by size: the exhaustive accuracy, and DGA's time as a share of the exhaustive search's.
OPTIMA = {
    "glass with ID": {2: (99.53, 1.33), 4: (99.53, 0.33), 6: (99.53, 0.33), 8: (99.53, 2.0)},
    "vowel": {2: (62.93, 2.08), 4: (90.10, 0.38), 6: (96.57, 0.52), 8: (98.08, 2.07)},
    "wine": {3: (94.38, 0.29), 5: (97.19, 0.22), 8: (95.51, 0.13), 10: (94.94, 0.57)},
}
MADELON = {
    "dga": 90.6,
    "de": 90.6,
    "pta": 89.5,
    "garf": 89.5,
    "hga": 89.5,
    "sga": 88.23,
    "bpso": "",
    "dga:ranking=false": "",
}
MADELON_TRAINING_ROWS = 2_000
HGA_EVALUATIONS = 10_000  # what the others can spend in 200 generations of 50
GENE_SETS = ("9_tumors", "brain_tumor1", "brain_tumor2", "dlbcl", "leukemia1", "leukemia2", "srbct")
GENE_SEARCHERS = ("pta", "de", "dga", "sga", "garf", "bpso")
GENE_SIZES = (5, 20)
PROTOCOL = {"metric": "accuracy", "validation": "none"}


def _first_reached(result: fsel.Result, size: int, error: float) -> tuple[float, float]:
    """The evaluations and the individuals, repeats counted, up to the first subset this good. Infinite if none is."""
    archive, frames = result.history.archive, result.history.frames
    hits = np.flatnonzero((archive["size"] == size) & (archive["error"] <= error + 1e-9))
    if not len(hits):
        return np.inf, np.inf
    generations = np.searchsorted([frame.evaluations for frame in frames], hits[0] + 1) + 1
    return hits[0] + 1, sum(len(frame.population) for frame in frames[:generations])


def cost_of_the_optimum(bench: Bench) -> Table:
    """Leave-one-out 3-NN accuracy, unscaled, no test rows. Median evaluations until the exhaustive optimum."""
    glass = bench.table("glass")
    glass.insert(0, "id", np.arange(1, len(glass) + 1))
    for name, sizes in OPTIMA.items():
        data = dataset(glass) if name == "glass with ID" else bench.load(name)
        for size, (accuracy, share) in sizes.items():
            settings = {"preset": "alsukker-table1", "size": size, **PROTOCOL}
            # The seed breaks ties in distance, so each seed has its own optimum.
            exact = bench.runs(data, searcher="exhaustive", **settings)
            optima, count = [best(result).search_score for result in exact], exact[0].evaluations
            row = {"Data": name, "d": size, "Subsets": count, "Paper": f"{accuracy:.2f}"}
            row["Ours"] = " to ".join(dict.fromkeys(f"{100 * score:.2f}" for score in (min(optima), max(optima))))
            for searcher in ("sga", "hga", "garf", "dga"):
                results = bench.runs(data, searcher=searcher, **settings)
                costs = np.array([_first_reached(r, size, 1 - top) for r, top in zip(results, optima, strict=True)])
                missed, (evaluations, individuals) = np.isinf(costs[:, 0]).sum(), np.median(costs, axis=0)
                row[searcher] = f"{evaluations:.0f}" + (f" ({missed} missed)" if missed else "")
            yield row | {"DGA share, paper": f"{share:.2f}", "DGA share, ours": f"{individuals / count:.2f}"}


def madelon(bench: Bench) -> Table:
    """Five features, 3-NN, unscaled. Accuracy on Madelon's 600 validation rows, which guide the search."""
    data = bench.load("madelon")
    split = [np.split(np.arange(data.rows), [MADELON_TRAINING_ROWS])]
    loo = fsel.Evaluator(data, classifier="knn:k=3", cv="loo", scale="none", metric="accuracy", threads=bench.threads)
    for searcher, accuracy in MADELON.items():
        budget = HGA_EVALUATIONS if searcher == "hga" else None
        results = bench.runs(
            data, preset="alsukker-madelon", searcher=searcher, cv=split, max_evaluations=budget, **PROTOCOL
        )
        tops = pd.DataFrame(map(best, results))
        yield {
            "Searcher": searcher,
            "Paper": accuracy,
            "Ours, mean": f"{100 * tops.search_score.mean():.1f}",
            "Range": f"{100 * tops.search_score.min():.1f} to {100 * tops.search_score.max():.1f}",
            "Same subsets, leave-one-out": f"{100 * loo.score(tops.features).mean():.1f}",
            "Evaluations": f"{np.mean([result.evaluations for result in results]):,.0f}",
        }


def genes(bench: Bench) -> Table:
    """10-fold 3-NN accuracy, unscaled, no test rows, averaged over subsets of 5 and of 20 genes."""
    scores, evaluations = pd.DataFrame(columns=GENE_SEARCHERS, dtype=float), dict.fromkeys(GENE_SEARCHERS, 0)
    for name in GENE_SETS:
        data = bench.load(f"gems_{name}")
        for searcher in GENE_SEARCHERS:
            results = bench.runs(data, preset="alsukker-genes", searcher=searcher, size=GENE_SIZES, **PROTOCOL)
            scores.loc[name, searcher] = 100 * np.mean([result.by_size.search_score for result in results])
            evaluations[searcher] += np.mean([result.evaluations for result in results]) / len(GENE_SETS)
        yield {"Data": name, **scores.loc[name].map("{:.1f}".format)}
    yield {"Data": "Mean", **scores.mean().map("{:.1f}".format)}
    yield {"Data": "Mean rank", **scores.round(6).rank(axis=1, ascending=False).mean().map("{:.1f}".format)}
    yield {"Data": "Evaluations", **{searcher: f"{count:,.0f}" for searcher, count in evaluations.items()}}
