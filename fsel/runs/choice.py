"""Choosing among the subsets found. These rules read search scores only, so that test scores stay fair."""

import numpy as np

from fsel.runs.history import History
from fsel.search.problem import quality

MOST_SIZES = 50  # beside the front, the best subset of this many of the smallest sizes is kept
TOLERANCE = 0.01


def shortlist(history: History) -> np.ndarray:
    """The ids of the front and of the best subset of each size, by size."""
    ids = np.union1d(history.front(), history.best_of_each_size()[:MOST_SIZES])
    archive = history.archive
    return ids[np.lexsort((archive[quality(history.objectives)][ids], archive["size"][ids]))]


def price(history: History) -> np.ndarray:
    """What each subset in the archive takes: its cost where that is an objective, and otherwise its size."""
    return history.archive["cost" if "cost" in history.objectives else "size"]


def recommend(history: History, ids: np.ndarray) -> int:
    """The cheapest of `ids` that is about as good as the best."""
    errors = history.archive[quality(history.objectives)][ids]
    good = errors <= errors.min() + TOLERANCE / 2
    return int(ids[np.lexsort((errors, price(history)[ids], ~good))[0]])


def counterpart(history: History, ids: np.ndarray, budget: float) -> int:
    """Which of `ids` another search would offer at this size or cost: the best at the nearest price within it."""
    prices, errors = price(history)[ids], history.archive[quality(history.objectives)][ids]
    return int(ids[np.lexsort((errors, np.abs(prices - budget), prices > budget))[0]])
