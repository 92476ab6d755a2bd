"""Dominance, ranks, crowding and hypervolume. `costs` has a row per solution, and every cost is minimised."""

import moocore
import numpy as np


def dominates(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """No worse everywhere and better somewhere. Broadcasts over all axes but the last."""
    return np.logical_and((a <= b).all(axis=-1), (a < b).any(axis=-1))


def non_dominated(costs: np.ndarray) -> np.ndarray:
    """A mask of the front. Of solutions with equal costs, only the first is on it."""
    return moocore.is_nondominated(costs) if len(costs) else np.zeros(0, bool)


def ranks(costs: np.ndarray) -> np.ndarray:
    """0 for the first front, 1 for the front of the rest, and so on."""
    return moocore.pareto_rank(costs)


def crowding(costs: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """The crowding distance of each solution within its own front. A front's ends get infinity."""
    distance = np.zeros(len(costs))
    sizes = np.bincount(rank)
    last = sizes.cumsum() - 1
    first = last - sizes + 1
    for cost in costs.T:
        order = np.lexsort((cost, rank))
        values, gaps = cost[order], np.empty(len(costs))
        gaps[1:-1] = (values[2:] - values[:-2]) / (values[last] - values[first] + 1e-100).repeat(sizes)[1:-1]
        gaps[first] = gaps[last] = np.inf
        distance[order] += gaps
    return distance


def hypervolume(costs: np.ndarray) -> float:
    """The volume that these solutions dominate below the point (1, 1, …)."""
    return float(moocore.hypervolume(costs, ref=np.ones(costs.shape[1]))) if len(costs) else 0.0
