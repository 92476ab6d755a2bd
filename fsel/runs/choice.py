"""Choosing among the subsets found. These rules read search scores only, so that test scores stay fair."""

import numpy as np

from fsel.runs.history import History
from fsel.scoring.evaluator import Evaluator
from fsel.search.problem import quality

MOST_SIZES = 50  # beside the front, the best subset of this many of the smallest sizes is kept
TOLERANCE = 0.01
LOSS_TOLERANCE = 0.1
NEGLIGIBLE_LOSS = 0.0003


def shortlist(history: History) -> np.ndarray:
    """The ids of the front and of the best subset of each size, by size."""
    ids = np.union1d(history.front(), history.best_of_each_size()[:MOST_SIZES])
    archive = history.archive
    return ids[np.lexsort((archive[quality(history.objectives)][ids], archive["size"][ids]))]


def price(history: History) -> np.ndarray:
    """What each subset in the archive takes: its cost where that is an objective, and otherwise its size."""
    return history.archive["cost" if "cost" in history.objectives else "size"]


def recommend(history: History, ids: np.ndarray, evaluator: Evaluator) -> int:
    """The cheapest of `ids` that is about as good as the best, in its score and in its smooth loss.

    It is on the front, unless the table is wider than long. There a few genes often reach 100%, yet more of them have
    a lower loss and hold up better.
    """
    archive = history.archive
    if len(evaluator.data.features) <= len(evaluator.rows):
        ids = history.front()
    if quality(history.objectives) == "error":
        ids = ids[archive["size"][ids] <= _supported_size(history, ids, evaluator)]
        ids = ids[archive["error"][ids] <= archive["error"][ids].min() + TOLERANCE]
        ids = ids[archive["loss"][ids] <= archive["loss"][ids].min() * (1 + LOSS_TOLERANCE) + NEGLIGIBLE_LOSS]
    else:
        costs = archive[quality(history.objectives)][ids]
        ids = ids[costs <= costs.min() + TOLERANCE]
    return int(ids[np.lexsort((archive[quality(history.objectives)][ids], price(history)[ids]))[0]])


def _supported_size(history: History, ids: np.ndarray, evaluator: Evaluator) -> float:
    """Past this size, a search gains by fitting noise.

    It is the choice of the extended BIC (Chen and Chen, 2008), or the number of features that show a signal on their
    own if that is larger.
    """
    assert evaluator.classification
    sizes, rows = history.archive["size"][ids], len(evaluator.rows)
    toll = np.log(rows) + 2 * np.log(len(evaluator.data.features))
    deviance = 4 * rows * history.archive["loss"][ids]  # roughly, from the Brier score
    return max(sizes[(deviance + toll * sizes).argmin()], evaluator.classification.signals)


def counterpart(history: History, ids: np.ndarray, budget: float) -> int:
    """Which of `ids` another search would offer at this size or cost: the best at the nearest price within it."""
    prices, errors = price(history)[ids], history.archive[quality(history.objectives)][ids]
    return int(ids[np.lexsort((errors, np.abs(prices - budget), prices > budget))[0]])
