"""What measures a batch of subsets: a classifier, k-means, or a table of per-feature values. None keeps a cache."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from fsel.errors import FselError
from fsel.kernels.batch import TALLIES
from fsel.kernels.kmeans import score_clusters
from fsel.kernels.points import Rows
from fsel.scoring.classifiers import Classifier
from fsel.scoring.encoding import Encoder
from fsel.scoring.filters import differs_by_class
from fsel.scoring.metrics import Metric
from fsel.scoring.settings import CLASSIFIERS, CLUSTERING, ScoringSettings
from fsel.scoring.splits import Round, Splitter, holdout_round
from fsel.settings import build
from fsel.tables.dataset import Dataset

Runner = Callable[[Callable[[np.ndarray], None]], None]
"""Runs a scoring loop on the evaluator's threads."""

DECISIONS = 4_000_000  # values held at a time
TEST_ROWS = 60_000  # predicted at a time
KMEANS_STARTS = 3


def make_classifier(spec: Any) -> Classifier:
    if isinstance(spec, str):
        return build(spec, CLASSIFIERS, "classifier")
    from fsel.scoring.estimators import wrap

    return wrap(spec)


def _lay_out(x: np.ndarray, blocks: np.ndarray, split: Round, classes: int, *per_row: Any) -> Rows:
    label, weight, scored, fold = vectors = np.zeros((4, x.shape[1]), np.float32)
    for vector, values in zip(vectors, (*per_row, split.fold), strict=True):
        vector[: len(split.rows)] = values
    return Rows(x, blocks, label, fold, weight, scored, len(split.rows), split.folds, classes)


class Classification:
    columns: tuple[str, ...] = ("error", "loss")

    def __init__(self, data: Dataset, rows: np.ndarray, settings: ScoringSettings, splitter: Splitter) -> None:
        self._data, self._search_rows = data, rows
        self.classifier = make_classifier(settings.classifier)
        self.metric = Metric.choose(settings.metric, data.labels)
        if self.metric.name == "log-loss" and not self.classifier.gives_probabilities:
            raise FselError("log-loss needs probabilities. Choose another metric, or logistic or knn.", "metric")
        self.class_weights = np.ones(len(data.classes))
        if settings.class_weight == "balanced" or (
            settings.class_weight == "auto" and self.metric.name == "balanced-accuracy"
        ):
            counts = np.bincount(data.labels[rows], minlength=len(data.classes))
            weighted = (counts > 0) & ~self.metric.small
            self.class_weights[weighted] = counts[weighted].mean() / counts[weighted]
        self.encoder = Encoder(data, rows, settings.scale, settings.encoding, self.classifier.invariance)
        self._loop, self._parameters = self.classifier.prepare(self.encoder, settings.seed)
        self.failures = self.classifier.failures(self._parameters)
        self.splits = splitter.rounds(rows, settings.cv, data.values)
        self._rounds = [self._rows(split) for split in self.splits]
        self.predicted_rows = np.concatenate([split.predicted for split in self.splits])
        self.labels = data.labels[self.predicted_rows]
        """Of the rows that `decide` predicts."""

    @cached_property
    def signals(self) -> int:
        """How many features differ significantly between the classes."""
        rows = self._rounds[0]
        telling = differs_by_class(rows.x[:, : rows.n], rows.label[: rows.n].astype(int))
        return len(np.unique(self.encoder.feature_of[telling]))

    def refuse_failed(self, subset: np.ndarray) -> None:
        if cause := self.failures.get(frozenset(subset.tolist())):
            raise FselError(f"The classifier failed on a subset: {cause} Change its parameters.", "classifier")

    def _rows(self, split: Round, features: np.ndarray | None = None) -> Rows:
        labels = self._data.labels[split.rows]
        scored = self.metric.scored(labels) & (split.fold < split.folds)
        x, weights = self.encoder.encode(split.rows, features), self.class_weights[labels]
        return _lay_out(x, self.encoder.blocks, split, len(self.class_weights), labels, weights, scored)

    def _score(self, rows: Rows, subsets: np.ndarray, run: Runner, tallies: np.ndarray, keep: int) -> np.ndarray:
        kept = np.empty((len(subsets), keep, rows.classes), np.float32)
        run(lambda tickets: self._loop(rows, self._parameters, subsets, tickets, tallies, kept))
        return kept

    def _tallies(self, subsets: np.ndarray) -> np.ndarray:
        return np.zeros((len(subsets), len(TALLIES), len(self.class_weights)))

    def _groups_of(self, subsets: np.ndarray, rows: int) -> Iterator[slice]:
        step = max(DECISIONS // (rows * len(self.class_weights)), 2)
        return (slice(start, start + step) for start in range(0, len(subsets), step))

    def decide(self, subsets: np.ndarray, run: Runner, tallies: np.ndarray | None = None) -> np.ndarray:
        """Out-of-fold decision values, as subsets × rows × classes."""
        tallies = self._tallies(subsets) if tallies is None else tallies
        rounds = zip(self._rounds, (len(split.predicted) for split in self.splits), strict=True)
        return np.concatenate([self._score(rows, subsets, run, tallies, keep) for rows, keep in rounds], axis=1)

    def measure(self, subsets: np.ndarray, run: Runner) -> list[np.ndarray]:
        tallies = self._tallies(subsets)
        if self.metric.name == "roc-auc":
            batches = (
                self.decide(subsets[part], run, tallies[part]) for part in self._groups_of(subsets, len(self.labels))
            )
            scores = np.array([self.metric.of_decisions(one, self.labels) for batch in batches for one in batch])
        else:
            for rows in self._rounds:
                self._score(rows, subsets, run, tallies, 0)
            scores = self.metric.of_tallies(tallies)
        return [self.metric.error(scores), self.metric.smooth_loss(tallies)]

    def predict(self, subsets: np.ndarray, test: np.ndarray, run: Runner) -> Iterator[np.ndarray]:
        """Each subset's decision values on other rows, from a model of all search rows."""
        for part in self._groups_of(subsets, len(test)):
            batch, pieces = subsets[part], []
            for piece in np.array_split(test, -(-len(test) // TEST_ROWS)):
                rows = self._rows(holdout_round(self._search_rows, piece), np.unique(batch))
                pieces.append(self._score(rows, batch, run, self._tallies(batch), len(piece)))
            yield from np.concatenate(pieces, axis=1)


class Clustering:
    columns: tuple[str, ...] = CLUSTERING

    def __init__(self, data: Dataset, rows: np.ndarray, settings: ScoringSettings) -> None:
        if settings.clusters is None:
            raise FselError("Scoring clusters needs their number. Set clusters, for instance to 3.", "clusters")
        if settings.clusters >= len(rows):
            raise FselError(f"{len(rows):,} rows cannot form {settings.clusters} clusters. Ask for fewer.", "clusters")
        self.encoder = Encoder(data, rows, settings.scale, settings.encoding, "shift")
        everything = Round(rows, np.zeros(len(rows)), 0)
        self.rows = _lay_out(self.encoder.encode(rows), self.encoder.blocks, everything, 1, 0, 1, 0)
        self._draws = np.random.default_rng(settings.seed).random((KMEANS_STARTS, settings.clusters))

    def _score(self, subsets: np.ndarray, run: Runner, keep: int) -> tuple[np.ndarray, np.ndarray]:
        scores, kept = np.empty((len(subsets), 3)), np.empty((len(subsets), keep), np.int32)
        run(lambda tickets: score_clusters(self.rows, self._draws, subsets, tickets, scores, kept))
        return scores, kept

    def measure(self, subsets: np.ndarray, run: Runner) -> list[np.ndarray]:
        within, between, silhouette = self._score(subsets, run, 0)[0].T
        root_size = np.sqrt((subsets < len(self.encoder.blocks) - 2).sum(axis=1))
        return [within / root_size, -between / root_size, -silhouette]

    def assign(self, subsets: np.ndarray, run: Runner) -> np.ndarray:
        """The cluster of each search row, for each subset."""
        return self._score(subsets, run, self.rows.n)[1]


class PerFeature:
    """The sum, or the mean, of a value that each feature has."""

    def __init__(self, name: str, values: np.ndarray, *, mean: bool) -> None:
        self.columns: tuple[str, ...] = (name,)
        self.values, self._mean = np.append(values, 0), mean

    def measure(self, subsets: np.ndarray, run: Runner) -> list[np.ndarray]:
        sizes = (subsets < len(self.values) - 1).sum(axis=1) if self._mean else 1
        # A running sum ignores the padding exactly; rounding makes 0.1 + 0.2 cost the same as 0.3.
        return [(self.values[subsets].cumsum(axis=1)[:, -1] / sizes).round(9)]
