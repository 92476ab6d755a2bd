"""The five initial populations of Deniz and Kiziloz (2019). Each returns masks."""

from dataclasses import dataclass

import numpy as np

from fsel.search.problem import Problem
from fsel.settings import Declared, setting


def _prefixes(order: np.ndarray, problem: Problem) -> np.ndarray:
    """The first feature of `order`, the first two, and so on."""
    count = min(problem.population, len(order))
    if problem.min_size < problem.max_size:
        count = min(count, problem.max_size)
    masks = np.zeros((max(count, 1), problem.n_features), bool)
    masks[:count, order[:count]] = np.tri(count, dtype=bool)
    return masks


@dataclass(frozen=True)
class InformationGain(Declared):
    def masks(self, problem: Problem, rng: np.random.Generator) -> np.ndarray:
        return _prefixes(np.argsort(-problem.relevance, kind="stable"), problem)


@dataclass(frozen=True)
class SmallRandom(Declared):
    def masks(self, problem: Problem, rng: np.random.Generator) -> np.ndarray:
        return _prefixes(rng.permutation(problem.n_features), problem)


@dataclass(frozen=True)
class Greedy(Declared):
    def masks(self, problem: Problem, rng: np.random.Generator) -> np.ndarray:
        chosen, others = np.zeros(0, int), np.arange(problem.n_features)
        for _ in range(min(problem.population, problem.max_size)):
            ids = problem.evaluate_subsets(np.column_stack([np.tile(chosen, (len(others), 1)), others]))
            best = problem.errors(ids).argmin()
            chosen, others = np.append(chosen, others[best]), np.delete(others, best)
        return _prefixes(chosen, problem)


@dataclass(frozen=True)
class Random(Declared):
    def masks(self, problem: Problem, rng: np.random.Generator) -> np.ndarray:
        return rng.integers(2, size=(problem.population, problem.n_features), dtype=bool)


@dataclass(frozen=True)
class DistinctRandom(Declared):
    candidates: int = setting(10, "Random subsets drawn for each one kept.", low=1, high=100)

    def masks(self, problem: Problem, rng: np.random.Generator) -> np.ndarray:
        pool = rng.integers(2, size=(self.candidates * problem.population, problem.n_features), dtype=bool)
        bits, chosen, nearest = np.packbits(pool, axis=1), [0], np.full(len(pool), problem.n_features)
        while len(chosen) < problem.population:
            nearest = np.minimum(nearest, np.bitwise_count(bits ^ bits[chosen[-1]]).sum(axis=1, dtype=int))
            chosen.append(int(nearest.argmax()))
        return pool[chosen]
