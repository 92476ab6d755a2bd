"""RBF and polynomial SVMs, by sequential minimal optimisation with the second-order choice of Fan, Chen and Lin.

Rows of the kernel matrix are computed when first needed, and serve every fold.
"""

from typing import NamedTuple

import numpy as np

from fsel.kernels.algebra import combine, copy_point, squared_distance
from fsel.kernels.jit import inline, inner, lean
from fsel.kernels.pairs import pair_points, settle_votes, vote
from fsel.kernels.points import Points, floats, fold_tiles, vectors
from fsel.kernels.simd import LANES, Vector, exp, if_equal, if_less, load, maximum, minimum, splat, store

CACHE_FLOATS = 50_000_000  # 200 MB, as in SVC
TOLERANCE = 1e-3


class Kernel(NamedTuple):
    penalty: float  # C
    gamma: float  # 0 means 1 / (columns × the variance of all their values)
    degree: int  # 0 means RBF
    offset: float
    means: np.ndarray  # of each encoded column, and of its squares
    squares: np.ndarray


class _Cache(NamedTuple):
    rows: np.ndarray
    slot_of: np.ndarray  # plus one
    owner: np.ndarray  # of each slot, and last the next slot to fill
    point: np.ndarray


@inline
def _similarity(kernel: Kernel, x: np.ndarray, tile: int, point: np.ndarray) -> Vector:
    if kernel.degree == 0:
        return exp(squared_distance(x, tile, point) * -kernel.gamma)
    return _power(kernel, combine(x, tile, point))


@inline
def _power(kernel: Kernel, product: Vector) -> Vector:
    value = splat(1)
    for _ in range(kernel.degree):
        value *= product * kernel.gamma + kernel.offset
    return value


@lean
def _slot(kernel: Kernel, x: np.ndarray, cache: _Cache, i: int, keep: int) -> int:
    """Where row `i` of the kernel matrix is. A full cache gives up its oldest row other than the slot `keep`."""
    if not cache.slot_of[i]:
        slot = (cache.owner[-1] + (cache.owner[-1] == keep)) % len(cache.rows)
        if cache.slot_of[cache.owner[slot]] == slot + 1:
            cache.slot_of[cache.owner[slot]] = 0
        cache.owner[slot], cache.slot_of[i], cache.owner[-1] = i, slot + 1, (slot + 1) % len(cache.rows)
        copy_point(x, i, cache.point)
        for tile in range(len(x)):
            store(cache.rows, (slot, tile), _similarity(kernel, x, tile, cache.point))
    return cache.slot_of[i] - 1


@inline
def _highest(values: Vector, tiles: Vector, scratch: np.ndarray) -> tuple[float, int]:
    """The highest of the lanes' values, and the point that gave it."""
    store(scratch, 0, values)
    store(scratch, 1, tiles)
    lane = 0
    for other in range(1, LANES):
        lane = other if scratch[other] > scratch[lane] else lane
    return scratch[lane], int(scratch[LANES + lane]) * LANES + lane


@inner
def _fit(kernel: Kernel, pair: Points, cache: _Cache, diagonal: np.ndarray, fold: int, alpha: np.ndarray) -> float:
    """Fill `alpha` with the signed multipliers, and return the intercept."""
    tiles, size = len(pair.x), len(pair.weight)
    low, high, slack, scratch = floats(size), floats(size), floats(size), floats(2 * LANES)
    for i in range(pair.n):
        slack[i] = 2 * pair.label[i] - 1  # the sign minus the machine's output
        if pair.fold[i] != fold:
            bound = slack[i] * kernel.penalty * pair.weight[i]
            low[i], high[i] = min(bound, 0), max(bound, 0)
    step, row_i, row_j, rising, falling = 0.0, 0, 0, 0.0, 0.0
    for _ in range(max(200 * pair.n, 100_000)):
        best, where = splat(-np.inf), splat(0)
        for tile in range(tiles):
            value = load(slack, tile)
            if step:
                value -= (load(cache.rows, (row_i, tile)) - load(cache.rows, (row_j, tile))) * step
                store(slack, tile, value)
            value = if_less(load(alpha, tile), load(high, tile), value, -np.inf)
            where, best = if_less(best, value, tile, where), maximum(best, value)
        rising, i = _highest(best, where, scratch)
        row_i = _slot(kernel, pair.x, cache, i, -1)
        best, where, lowest = splat(0), splat(0), splat(np.inf)
        for tile in range(tiles):
            value = if_less(load(low, tile), load(alpha, tile), load(slack, tile), np.inf)
            gap = maximum(rising - value, 0)
            gain = gap * gap / maximum(diagonal[i] + load(diagonal, tile) - 2 * load(cache.rows, (row_i, tile)), 1e-7)
            where, best, lowest = if_less(best, gain, tile, where), maximum(best, gain), minimum(lowest, value)
        falling = -_highest(0 - lowest, where, scratch)[0]
        if not rising - falling > TOLERANCE:
            break
        j = _highest(best, where, scratch)[1]
        row_j = _slot(kernel, pair.x, cache, j, row_i)
        curvature = max(diagonal[i] + diagonal[j] - 2 * cache.rows[row_i, j // LANES, j % LANES], 1e-7)
        room_i, room_j = high[i] - alpha[i], alpha[j] - low[j]
        step = min((rising - slack[j]) / curvature, room_i, room_j)
        alpha[i] = high[i] if step == room_i else alpha[i] + step
        alpha[j] = low[j] if step == room_j else alpha[j] - step
    if rising == -np.inf or falling == np.inf:  # the fold trains on one class, or on none
        return 1.0 if rising > -np.inf else -1.0
    return (rising + falling) / 2


@inner
def kernel_svm(points: Points, columns: np.ndarray, kernel: Kernel) -> np.ndarray:
    tiles, p, _ = points.x.shape
    if kernel.gamma == 0:
        mean = square = 0.0
        for column in columns:
            mean, square = mean + kernel.means[column] / p, square + kernel.squares[column] / p
        gamma = 1 / (p * (square - mean * mean)) if square > mean * mean else 1.0
        kernel = Kernel(kernel.penalty, gamma, kernel.degree, kernel.offset, kernel.means, kernel.squares)
    votes, margins = vectors(tiles, 2 * points.classes), vectors(tiles, 1)
    for a in range(points.classes):
        for b in range(a + 1, points.classes):
            pair = pair_points(points, a, b)
            if pair.n == 0:
                continue
            size = len(pair.weight)
            slots = max(2, min(pair.n, CACHE_FLOATS // size))
            rows = np.empty((slots, len(pair.x), LANES), np.float32)
            cache = _Cache(rows, np.zeros(size, np.int64), np.zeros(slots + 1, np.int64), floats(p))
            diagonal = floats(size)
            for tile in range(len(pair.x)):
                length = splat(0)
                for j in range(p):
                    length += load(pair.x, (tile, j)) * load(pair.x, (tile, j))
                store(diagonal, tile, _power(kernel, length))
            for fold in range(points.folds):
                alpha = floats(size)
                intercept = _fit(kernel, pair, cache, diagonal, fold, alpha)
                for tile in fold_tiles(points, fold):
                    inside = if_equal(load(points.fold, tile), fold, intercept, load(margins, (tile, 0)))
                    store(margins, (tile, 0), inside)
                for i in range(pair.n):
                    if alpha[i]:
                        copy_point(pair.x, i, cache.point)
                        for tile in fold_tiles(points, fold):
                            share = if_equal(load(points.fold, tile), fold, alpha[i], 0)
                            pull = share * _similarity(kernel, points.x, tile, cache.point)
                            store(margins, (tile, 0), load(margins, (tile, 0)) + pull)
            vote(margins, a, b, votes)
    return settle_votes(votes)
