"""Steps from one subset to the next, on rows of feature numbers.

A move is a position in the subset and the feature to put there. The position past the end adds a feature, and the
padding as the feature drops one.
"""

from collections.abc import Sequence

import numpy as np

MOST = 300  # moves of one kind that are kept for a subset


def best_first(values: np.ndarray, most: int = MOST) -> np.ndarray:
    """The positions of the highest values. Minus infinity marks one to leave out."""
    top = np.argpartition(-values, most)[:most] if len(values) > 2 * most else np.arange(len(values))
    top = top[np.argsort(-values[top], kind="stable")[:most]]
    return top[values[top] > -np.inf]


def interleave(lists: Sequence[np.ndarray]) -> np.ndarray:
    if len(lists) == 1:
        return lists[0]
    return np.concatenate(lists)[np.concatenate([np.arange(len(items)) for items in lists]).argsort(kind="stable")]


def alternate(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two rankings taken in turns, without repeats."""
    both = interleave([first, second])
    return both[np.sort(np.unique(both, return_index=True)[1])]


def merge(*queues: tuple[np.ndarray, np.ndarray | int, np.ndarray | int]) -> np.ndarray:
    """One list of moves from queues of (turns, positions, features), in the order of their turns."""
    moves, end = np.empty((sum(len(queue[0]) for queue in queues), 2), np.int32), 0
    for turns, positions, features in queues:
        start, end = end, end + len(turns)
        moves[start:end, 0], moves[start:end, 1] = positions, features
    return moves[np.concatenate([queue[0] for queue in queues]).argsort(kind="stable")]


def apply(subsets: np.ndarray, moves: list[np.ndarray], padding: int) -> np.ndarray:
    """Each subset after each of its own moves."""
    rows = np.column_stack([subsets, np.full(len(subsets), padding)]).repeat([len(own) for own in moves], axis=0)
    positions, features = np.concatenate(moves).T
    rows[np.arange(len(rows)), positions] = features
    return rows


def recombine(first: np.ndarray, second: np.ndarray, padding: int, rng: np.random.Generator) -> np.ndarray:
    """Children as large as `first`: what both parents share, and then features of either at random."""
    both = np.sort(np.hstack([first, second]), axis=1)
    repeated, turns = both[:, 1:] == both[:, :-1], rng.random(both.shape)
    turns[:, :-1][repeated] = 0
    turns[:, 1:][repeated] = turns[both == padding] = 2
    chosen = np.take_along_axis(both, turns.argsort(axis=1)[:, : first.shape[1]], axis=1)
    return np.where(first < padding, chosen, padding)
