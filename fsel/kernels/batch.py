"""The loop that scores a batch of subsets. Threads that share its ticket counter share the work."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from fsel.kernels.jit import entry, lean
from fsel.kernels.points import Rows, columns_of, gather, vectors
from fsel.kernels.simd import (
    LANES,
    exp,
    if_equal,
    if_less,
    load,
    log,
    maximum,
    minimum,
    splat,
    store,
    take_ticket,
    total,
)

TALLIES = ("rows", "hits", "predicted", "log_loss", "brier")  # each summed per class
WORST_LOG_LOSS = 36.04  # where scikit-learn clips it


@lean
def _tally(decisions: np.ndarray, label: np.ndarray, scored: np.ndarray, sums: np.ndarray, out: np.ndarray) -> None:
    """The highest decision value is the prediction, and their softmax gives the probabilities."""
    tiles, classes, _ = decisions.shape
    for tile in range(tiles):
        truth, top, predicted = load(label, tile), load(decisions, (tile, 0)), splat(0)
        own = top
        for k in range(1, classes):
            value = load(decisions, (tile, k))
            predicted, top = if_less(top, value, k, predicted), maximum(top, value)
            own = if_equal(truth, k, value, own)
        mass, squares, own_mass = splat(0), splat(0), splat(0)
        for k in range(classes):
            odds = exp(load(decisions, (tile, k)) - top)
            mass, squares, own_mass = mass + odds, squares + odds * odds, if_equal(truth, k, odds, own_mass)
        log_loss = minimum(log(mass) + top - own, WORST_LOG_LOSS)
        brier = (squares / mass - 2 * own_mass) / mass + 1
        for k in range(classes):
            members = if_equal(truth, k, load(scored, tile), 0)
            store(sums, (0, k), load(sums, (0, k)) + members)
            store(sums, (1, k), load(sums, (1, k)) + if_equal(predicted, k, members, 0))
            store(sums, (2, k), load(sums, (2, k)) + if_equal(predicted, k, load(scored, tile), 0))
            store(sums, (3, k), load(sums, (3, k)) + members * log_loss)
            store(sums, (4, k), load(sums, (4, k)) + members * brier)
    for kind in range(len(sums)):
        for k in range(classes):
            out[kind, k] += total(load(sums, (kind, k)))


@entry
def tally(decisions: np.ndarray, label: np.ndarray, scored: np.ndarray, out: np.ndarray) -> None:
    """Add tiled decision values to the tallies in `out`."""
    _tally(decisions, label, scored, vectors(len(out), out.shape[1]), out)


@cache
def scoring_loop(decide: Callable[..., np.ndarray]) -> Callable[..., None]:
    """Compile the loop around one model: `decide(points, columns, parameters)` gives tiles × classes × LANES."""

    def score(
        rows: Rows, parameters: Any, subsets: np.ndarray, tickets: np.ndarray, tallies: np.ndarray, kept: np.ndarray
    ) -> None:
        """`kept` is empty, or receives the decision values as subsets × predicted rows × classes."""
        point_of = np.zeros(rows.n, np.int32)
        while True:
            job = take_ticket(tickets)
            if job >= len(subsets):
                return
            columns = columns_of(rows, subsets[job])
            points = gather(rows, columns, point_of)
            decisions = decide(points, columns, parameters)
            _tally(decisions, points.label, points.scored, vectors(tallies.shape[1], rows.classes), tallies[job])
            for row in range(kept.shape[1]):
                for k in range(rows.classes):
                    kept[job, row, k] = decisions[point_of[row] // LANES, k, point_of[row] % LANES]

    return entry(score, decide.__name__)


@entry
def next_job(tickets: np.ndarray) -> int:
    """For scoring loops written in Python."""
    return take_ticket(tickets)
