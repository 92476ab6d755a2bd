"""Variation and selection that searchers share. Each works on a whole batch of masks."""

import numpy as np

from fsel.pareto import crowding, ranks
from fsel.search.problem import Population


def uniform_crossover(first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One child for each pair of parents."""
    return first ^ ((first ^ second) & (rng.random(second.shape, np.float32) < 0.5))


def flip_one(masks: np.ndarray, probability: float, rng: np.random.Generator) -> np.ndarray:
    """Flip one gene, in this share of the masks, in place."""
    for row in np.flatnonzero(rng.random(len(masks)) < probability):
        masks[row, rng.integers(masks.shape[1])] ^= True
    return masks


def survivors(population: Population, count: int) -> Population:
    """The best by non-dominated rank, and then by crowding distance, best first."""
    rank = ranks(population.costs)
    return population[np.lexsort((-crowding(population.costs, rank), rank))[:count]]
