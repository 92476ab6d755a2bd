"""Ranks the moves from a subset without scoring them."""

from collections.abc import Callable

import numpy as np

from fsel.kernels.screen import linear_gains, neighbour_gains
from fsel.kernels.simd import LANES
from fsel.scoring.metrics import log_probabilities
from fsel.search.moves import alternate, best_first, merge
from fsel.search.problem import Problem

ROWS = 3_000  # a sample of the search rows is enough to rank by
CANDIDATES = 1_000
QUERIES = 300
NEIGHBOURS = 12
PACE = {"add": 1 / 3, "drop": 1 / 2, "swap": 1 / 6}  # turns between two moves of a kind


def _turns(kind: str, count: int) -> np.ndarray:
    return np.arange(count) * PACE[kind]


class Guesses:
    """For objectives that no model predicts: random moves, leaning to features that are good alone or cheap."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self.ranking = problem, best_first(problem.relevance, problem.n_features)
        for costs in problem.feature_costs:
            self.ranking = alternate(best_first(-costs, len(costs)), self.ranking)

    def moves(self, subsets: np.ndarray) -> list[np.ndarray]:
        return [self._moves(subset[subset < self._problem.n_features]) for subset in subsets]

    def _moves(self, subset: np.ndarray) -> np.ndarray:
        rng, size = self._problem.rng, len(subset)
        others = self.ranking[~np.isin(self.ranking, subset)]
        additions = others[best_first(rng.gumbel(size=len(others)) - np.log1p(np.arange(len(others))))]
        swaps = best_first(-np.outer(np.arange(len(additions)) + 1, rng.uniform(1, 4, size)).ravel())
        return merge(
            (_turns("add", len(additions)), size, additions),
            (_turns("drop", size), rng.permutation(size), self._problem.n_features),
            (_turns("swap", len(swaps)), swaps % max(size, 1), additions[swaps // max(size, 1)]),
        )


class Screen:
    """For a linear model, a Newton step from the subset's own predictions. For others, a ReliefF-like score too."""

    def __init__(self, problem: Problem, wanted: np.ndarray) -> None:
        """A wide table is cut to its most promising features, and those `wanted`."""
        judge = problem.evaluator.classification
        assert judge
        self._problem, self._judge = problem, judge
        self._sample = problem.rng.permutation(len(judge.labels))[:ROWS]
        self._rows, self._labels = judge.predicted_rows[self._sample], judge.labels[self._sample]
        self._weights = judge.class_weights[self._labels].astype(np.float32)
        self._truth = np.eye(len(judge.class_weights))[self._labels].T
        everything, first_step = np.arange(problem.n_features), self._newton(None)
        self.ranking = self._ranked(everything, lambda x, part: self._linear(x, part[:0], *first_step)[-1])
        if not judge.classifier.linear:
            # Noise blurs who is whose neighbour, so the better half is ranked again without the rest, and so on.
            relief, count = everything.copy(), len(everything)
            while count == len(everything) or count > 8:
                relief[:count] = self._ranked(relief[:count], lambda x, part: self._relief(x, part, 3 * QUERIES))
                count //= 2
            self.ranking = alternate(relief, self.ranking)
        self._features = np.union1d(self.ranking[:CANDIDATES], wanted)
        self._x = self._tiles(np.concatenate([problem.free[self._features], problem.included]))
        self._included = len(self._features) + np.arange(len(problem.included))
        self._prices = problem.evaluator.feature_costs[problem.free[self._features]] + 1e-9

    def _ranked(self, features: np.ndarray, gains: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        parts = np.array_split(self._problem.free[features], -(-len(features) // CANDIDATES))
        values = np.concatenate([gains(self._tiles(part), np.arange(len(part)))[: len(part)] for part in parts])
        return features[np.argsort(-values, kind="stable")]

    def _tiles(self, positions: np.ndarray) -> np.ndarray:
        """One standardised column for each feature. A category becomes the number that best tells the classes apart."""
        encoder, data = self._judge.encoder, self._problem.evaluator.data
        columns = np.zeros((-(-len(positions) // LANES) * LANES, len(self._rows)), np.float32)
        columns[: len(positions)] = encoder.encode_columns(self._rows, encoder.blocks[positions])
        centred = self._truth - self._truth.mean(axis=1, keepdims=True)
        for at in np.flatnonzero(np.diff(encoder.blocks)[positions] > 1):
            codes = np.nan_to_num(data.values[self._rows, positions[at]], nan=-1).astype(int) + 1
            counts, sums = np.bincount(codes)[:, None] + 1, np.column_stack([np.bincount(codes, k) for k in centred])
            direction = np.linalg.svd(sums / np.sqrt(counts), full_matrices=False)[2][0]
            columns[at] = (sums / counts @ direction)[codes]
        columns -= columns.mean(axis=1, keepdims=True)
        columns /= columns.std(axis=1, keepdims=True) + 1e-12
        return np.ascontiguousarray(columns.reshape(-1, LANES, len(self._rows)).swapaxes(1, 2))

    def _newton(self, decisions: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """The weights and weighted targets of a reweighted least-squares step. The classes share one weight."""
        logits = log_probabilities(np.zeros_like(self._truth) if decisions is None else decisions, axis=0)
        chances = np.exp(logits)
        weight = self._weights * ((1 - (chances**2).sum(axis=0)) / (len(chances) - 1) + 1e-4)
        pull = weight * (logits - logits.mean(axis=0)) + self._weights * (self._truth - chances)
        return weight.astype(np.float32), np.ascontiguousarray(pull[1:] if len(pull) == 2 else pull, np.float32)

    def _linear(self, x: np.ndarray, subset: np.ndarray, weight: np.ndarray, pull: np.ndarray) -> np.ndarray:
        gains = np.zeros((len(subset) + 1, len(x), LANES), np.float32)
        linear_gains(x, subset, weight, pull, gains)
        return gains.reshape(len(gains), -1)

    def _relief(self, x: np.ndarray, subset: np.ndarray, queries: int) -> np.ndarray:
        gains, n = np.zeros((len(x), LANES), np.float32), len(self._rows)
        neighbour_gains(x, subset, self._labels, self._weights, min(queries, n), min(NEIGHBOURS, n - 1), gains)
        return gains.ravel()

    def moves(self, subsets: np.ndarray) -> list[np.ndarray]:
        if self._judge.classifier.linear:
            steps = [
                self._newton(decisions.T.take(self._sample, axis=1)) for decisions in self._problem.decide(subsets)
            ]
        else:
            steps = [self._newton(None)] * len(subsets)
        padding = self._problem.n_features
        return [self._moves(subset[subset < padding], *step) for subset, step in zip(subsets, steps, strict=True)]

    def _moves(self, subset: np.ndarray, weight: np.ndarray, pull: np.ndarray) -> np.ndarray:
        inside, count, size = self._features.searchsorted(subset), len(self._features), len(subset)
        whole = np.concatenate([inside, self._included])
        gains = self._linear(self._x, whole, weight, pull)[:, :count]
        drops = best_first(gains[np.arange(size), inside])
        gains[:, inside] = -np.inf
        additions, swaps = best_first(gains[-1]), best_first(gains[:size].ravel())
        if "cost" in self._problem.objectives:
            additions = alternate(best_first(gains[-1] / self._prices), additions)
        if not self._judge.classifier.linear and len(additions):
            relief = self._relief(self._x, whole, QUERIES)[:count]
            weakest = best_first(-relief[inside])
            relief[inside] = -np.inf
            strongest = best_first(relief)
            out, into = np.divmod(
                best_first(-np.outer(np.arange(len(weakest)) + 2.0, np.arange(len(strongest)) + 1).ravel()),
                len(strongest),
            )
            additions, drops = alternate(strongest, additions), alternate(weakest, drops)
            swaps = alternate(weakest[out] * count + strongest[into], swaps)
        return merge(
            (_turns("add", len(additions)), size, self._features[additions]),
            (_turns("drop", len(drops)), drops, self._problem.n_features),
            (_turns("swap", len(swaps)), swaps // count, self._features[swaps % count]),
        )
