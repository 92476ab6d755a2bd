"""Metrics over pooled out-of-fold predictions. All but ROC AUC are read from per-class tallies."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fsel.kernels.batch import TALLIES, tally
from fsel.kernels.simd import LANES

FEWEST_ROWS = 5  # a smaller class has no recall worth averaging
IMBALANCE = 4
CLASS_AVERAGES = ("balanced-accuracy", "f1-macro", "roc-auc")


def tally_rows(decisions: np.ndarray, labels: np.ndarray, scored: np.ndarray) -> np.ndarray:
    """The tallies of rows × classes decision values."""
    rows, classes = decisions.shape
    padded = np.zeros((classes + 2, -(-rows // LANES) * LANES), np.float32)
    padded[:classes, :rows], padded[classes, :rows], padded[classes + 1, :rows] = decisions.T, labels, scored
    tiles = np.ascontiguousarray(padded[:classes].reshape(classes, -1, LANES).swapaxes(0, 1))
    out = np.zeros((len(TALLIES), classes))
    tally(tiles, padded[classes], padded[classes + 1], out)
    return out


def log_probabilities(decisions: np.ndarray) -> np.ndarray:
    shifted = decisions.astype(float) - decisions.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def roc_auc(decisions: np.ndarray, labels: np.ndarray) -> float:
    """One class against the rest, averaged over the classes that are present."""
    classes = np.flatnonzero(np.bincount(labels))
    if len(classes) < 2:
        return 0.5
    if decisions.shape[1] == 2:
        classes, evidence = classes[1:], decisions - decisions[:, :1]
    else:
        evidence = np.exp(log_probabilities(decisions)).round(7)  # equal vote shares must stay equal
    areas = []
    for k in classes:
        own, others = np.sort(evidence[labels == k, k]), np.sort(evidence[labels != k, k])
        areas.append((others.searchsorted(own, "left") + others.searchsorted(own, "right")).mean() / (2 * len(others)))
    return float(np.mean(areas))


@dataclass(frozen=True)
class Metric:
    name: str
    small: np.ndarray
    """Which classes are too small to estimate."""

    @classmethod
    def choose(cls, name: str, labels: np.ndarray) -> Self:
        counts = np.bincount(labels)
        small = counts < FEWEST_ROWS
        if (~small).sum() < 2:  # leaving them out would leave nothing to tell apart
            small = counts == 0
        if name == "auto":
            name = "balanced-accuracy" if counts.max() > IMBALANCE * counts[~small].min() else "accuracy"
        return cls(name, small)

    def scored(self, labels: np.ndarray) -> np.ndarray:
        """Which rows count."""
        return ~self.small[labels] if self.name in CLASS_AVERAGES else np.ones(len(labels), bool)

    def error(self, score: Any) -> Any:
        """What the search minimises. The same function turns an error back into a score."""
        return score if self.name == "log-loss" else 1 - score

    def of_tallies(self, tallies: np.ndarray) -> np.ndarray:
        rows, hits, predicted, log_loss, _ = tallies.swapaxes(0, 1)
        n = np.maximum(rows.sum(axis=1), 1)
        match self.name:
            case "accuracy":
                return hits.sum(axis=1) / n
            case "balanced-accuracy":
                return _class_mean(hits, rows, rows)
            case "f1-macro":
                return _class_mean(2 * hits, rows + predicted, rows)
            case "mcc":
                covariance = n * hits.sum(axis=1) - (rows * predicted).sum(axis=1)
                variances = (n**2 - (rows**2).sum(axis=1)) * (n**2 - (predicted**2).sum(axis=1))
                return covariance / np.sqrt(np.maximum(variances, 1))
        return log_loss.sum(axis=1) / n

    def of_decisions(self, decisions: np.ndarray, labels: np.ndarray) -> float:
        scored = self.scored(labels)
        if self.name == "roc-auc":
            return roc_auc(decisions[scored], labels[scored])
        return float(self.of_tallies(tally_rows(decisions, labels, scored)[None])[0])

    def smooth_loss(self, tallies: np.ndarray) -> np.ndarray:
        """The Brier score, weighing the classes as the metric does. It separates subsets with equal scores."""
        rows, brier = tallies[:, 0], tallies[:, 4]
        if self.name in CLASS_AVERAGES:
            return _class_mean(brier, rows, rows)
        return brier.sum(axis=1) / np.maximum(rows.sum(axis=1), 1)

    def row_weights(self, labels: np.ndarray) -> np.ndarray:
        """How much each row sways the score. They sum to 1."""
        weights = self.scored(labels) / (1 if self.name in ("accuracy", "log-loss") else np.bincount(labels)[labels])
        return weights / max(weights.sum(), 1e-300)

    def effective_rows(self, labels: np.ndarray) -> float:
        """The number of equally weighted rows that would be as informative (Kish)."""
        return round(1 / max((self.row_weights(labels) ** 2).sum(), 1e-300), 6) if self.scored(labels).any() else 0.0

    def chance(self, labels: np.ndarray) -> float:
        """The best score to be had without looking at any feature."""
        counts = np.bincount(labels[self.scored(labels)], minlength=1)
        shares = counts[counts > 0] / counts.sum() if counts.any() else np.ones(1)
        levels = {"accuracy": shares.max(), "mcc": 0, "roc-auc": 0.5, "log-loss": -(shares * np.log(shares)).sum()}
        return float(levels.get(self.name, 1 / len(shares)))


def _class_mean(part: np.ndarray, whole: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Rounded, so that equal scores reached by different sums are equal."""
    return ((part / np.maximum(whole, 1)).sum(axis=1) / np.maximum((rows > 0).sum(axis=1), 1)).round(12)
