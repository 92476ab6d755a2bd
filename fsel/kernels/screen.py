"""Cheap guesses at which features would improve a subset. Here the lanes hold candidate features, not rows."""

import numpy as np

from fsel.kernels.algebra import NOISE, cholesky, combine, copy_point, solve, squared_distance
from fsel.kernels.jit import entry
from fsel.kernels.points import floats, tiles_for, vectors
from fsel.kernels.simd import LANES, any_at_most, load, maximum, splat, store


@entry
def linear_gains(x: np.ndarray, subset: np.ndarray, weight: np.ndarray, pull: np.ndarray, gains: np.ndarray) -> None:
    """What each move would gain in a weighted ridge regression, whose targets times `weight` are the rows of `pull`.

    `x` is tiles of features × rows × LANES. Row 0 of `gains` adds each candidate, and row 1 + i swaps it for the
    subset's i-th feature. Dropping that feature stands in its own column.
    """
    tiles, n, _ = x.shape
    d, classes = len(subset), len(pull)
    products, coefficients = vectors(tiles, d + classes), floats(n)
    mass = 0.0
    for row in range(n):
        mass += weight[row]
    for i in range(d + classes):  # centred, which accounts for the intercept
        mean = 0.0
        for row in range(n):
            value = weight[row] * x[subset[i] // LANES, row, subset[i] % LANES] if i < d else pull[i - d, row]
            coefficients[row], mean = value, mean + value / mass
        for row in range(n):
            coefficients[row] -= weight[row] * mean
        for tile in range(tiles):
            store(products, (tile, i), combine(x, tile, coefficients))
    factor, solutions = np.zeros((d, d)), np.zeros((d + classes, d))
    for i in range(d + classes):
        for j in range(d):
            product = products[subset[j] // LANES, i, subset[j] % LANES]
            if i < d:
                factor[i, j], solutions[i, j] = product + (i == j), i == j
            else:
                solutions[i, j] = product
    cholesky(factor, d, NOISE)
    for i in range(d + classes):  # the inverse, and then each class's coefficients
        solve(factor, solutions[i])
    narrow, parts = floats((d + classes) * (d + classes)).reshape((d + classes, d + classes)), vectors(1, d + classes)
    for i in range(d + classes):
        for j in range(d):
            narrow[i, j] = solutions[i, j]
    for tile in range(tiles):
        first, second = splat(0), splat(0)
        for row in range(n):
            weighted = load(x, (tile, row)) * weight[row]
            first, second = first + weighted, second + weighted * load(x, (tile, row))
        unexplained, residual = second - first * first / mass + 1, splat(0)
        for i in range(d + classes):
            part = combine(products, tile, narrow[i])
            if i < d:
                unexplained -= part * load(products, (tile, i))
            else:
                part = load(products, (tile, i)) - part
                residual += part * part
            store(parts, (0, i), part)
        unexplained = maximum(unexplained, 1)
        store(gains, (0, tile), residual / unexplained)
        for i in range(d):
            overlap, regained, lost = load(parts, (0, i)) / narrow[i, i], splat(0), 0.0
            for k in range(d, d + classes):
                part = load(parts, (0, k)) + overlap * narrow[k, i]
                regained, lost = regained + part * part, lost + narrow[k, i] ** 2 / narrow[i, i]
            store(gains, (1 + i, tile), regained / (unexplained + overlap * load(parts, (0, i))) - lost)
            if subset[i] // LANES == tile:
                gains[1 + i, tile, subset[i] % LANES] = -lost


@entry
def neighbour_gains(
    x: np.ndarray, subset: np.ndarray, label: np.ndarray, weight: np.ndarray, queries: int, k: int, gains: np.ndarray
) -> None:
    """ReliefF within a subset: how much more each feature differs from near misses than from near hits."""
    tiles, n, _ = x.shape
    space, point, lanes = vectors(tiles_for(n), len(subset)), floats(len(subset)), floats(LANES)
    for j in range(len(subset)):
        for row in range(n):
            space[row // LANES, j, row % LANES] = x[subset[j] // LANES, row, subset[j] % LANES]
    nearest, distances = np.zeros(k, np.int64), floats(k)
    for query in range(queries):
        copy_point(space, query, point)
        for rank in range(k):
            distances[rank] = np.inf
        for step in range(len(space)):
            tile = (step + query) % len(space)  # so that ties do not always fall to the same rows
            distance = squared_distance(space, tile, point)
            if not any_at_most(distance, distances[k - 1] * 0.9999 - 1e-30):
                continue
            store(lanes, 0, distance)
            for lane in range(min(LANES, n - tile * LANES)):
                if lanes[lane] < distances[k - 1] and tile * LANES + lane != query:
                    rank = k - 1
                    while rank and distances[rank - 1] > lanes[lane]:
                        distances[rank], nearest[rank] = distances[rank - 1], nearest[rank - 1]
                        rank -= 1
                    distances[rank], nearest[rank] = lanes[lane], tile * LANES + lane
        hits = 0
        for near in nearest:
            hits += label[near] == label[query]
        for tile in range(tiles if 0 < hits < k else 0):
            own, gain = load(x, (tile, query)), load(gains, tile)
            for near in nearest:
                gap = load(x, (tile, near)) - own
                gain += maximum(gap, 0 - gap) * (weight[query] * (hits / k - (label[near] == label[query])))
            store(gains, tile, gain)
