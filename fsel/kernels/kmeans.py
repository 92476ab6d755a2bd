"""k-means and the quality of its clusters, in memory linear in the rows."""

import numpy as np

from fsel.kernels.algebra import copy_point, squared_distance
from fsel.kernels.jit import entry, inner, lean
from fsel.kernels.points import Points, Rows, columns_of, floats, gather
from fsel.kernels.simd import LANES, if_equal, if_less, load, maximum, minimum, splat, sqrt, store, take_ticket, total

MOST_ROUNDS = 100


@lean
def _assign(points: Points, centres: np.ndarray, cluster: np.ndarray, distance: np.ndarray) -> float:
    """Give each point its nearest centre, and return the sum of squared distances."""
    inertia = splat(0)
    for tile in range(len(points.x)):
        least, nearest = splat(np.inf), splat(0)
        for c in range(len(centres)):
            gap = squared_distance(points.x, tile, centres[c])
            nearest, least = if_less(gap, least, c, nearest), minimum(gap, least)
        store(cluster, tile, nearest)
        store(distance, tile, least)
        inertia += least * load(points.repeats, tile)
    return total(inertia)


@lean
def _move(points: Points, centres: np.ndarray, cluster: np.ndarray, members: np.ndarray, sizes: np.ndarray) -> None:
    for c in range(len(centres)):
        size = splat(0)
        for tile in range(len(points.x)):
            store(members, tile, if_equal(load(cluster, tile), c, load(points.repeats, tile), 0))
            size += load(members, tile)
        sizes[c] = total(size)
        for j in range(points.x.shape[1] if sizes[c] else 0):
            place = splat(0)
            for tile in range(len(points.x)):
                place += load(members, tile) * load(points.x, (tile, j))
            centres[c, j] = total(place) / sizes[c]


@inner
def _kmeans(points: Points, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Lloyd's algorithm from k-means++ starts. `draws` holds a row of k uniform numbers for each start."""
    k, p, size = draws.shape[1], points.x.shape[1], len(points.repeats)
    cluster, distance, members, sizes = floats(size), floats(size), floats(size), floats(k)
    best, least = floats(k * p).reshape((k, p)), np.inf
    for start in range(len(draws)):
        centres = floats(k * p).reshape((k, p))
        copy_point(points.x, int(draws[start, 0] * points.n), centres[0])
        for c in range(1, k):
            left, point = draws[start, c] * _assign(points, centres[:c], cluster, distance), 0
            for point in range(points.n):
                left -= distance[point] * points.repeats[point]
                if left < 0:
                    break
            copy_point(points.x, point, centres[c])
        inertia = np.inf
        for _ in range(MOST_ROUNDS):
            before, inertia = inertia, _assign(points, centres, cluster, distance)
            if inertia >= before * (1 - 1e-5):
                break
            _move(points, centres, cluster, members, sizes)
        if inertia < least:
            best, least = centres, inertia
    _assign(points, best, cluster, distance)
    _move(points, best, cluster, members, sizes)
    return best, cluster, distance, sizes


@inner
def _silhouette(points: Points, cluster: np.ndarray, sizes: np.ndarray) -> float:
    k, p = len(sizes), points.x.shape[1]
    values, sums = floats(points.n * p).reshape((points.n, p)), floats(k * LANES)
    for i in range(points.n):
        copy_point(points.x, i, values[i])
    score = splat(0)
    for tile in range(len(points.x)):
        for c in range(k):
            store(sums, c, 0)
        for i in range(points.n):
            distance = sqrt(squared_distance(points.x, tile, values[i])) * points.repeats[i]
            store(sums, int(cluster[i]), load(sums, int(cluster[i])) + distance)
        own, within, between, peers = load(cluster, tile), splat(0), splat(np.inf), splat(0)
        for c in range(k):
            if sizes[c]:
                within, peers = if_equal(own, c, load(sums, c), within), if_equal(own, c, sizes[c] - 1, peers)
                between = minimum(between, if_equal(own, c, np.inf, load(sums, c) / sizes[c]))
        within /= maximum(peers, 1)
        width = if_less(between, np.inf, (between - within) / maximum(maximum(between, within), 1e-30), 0)
        score += if_less(0, peers, width, 0) * load(points.repeats, tile)
    return total(score)


@entry
def score_clusters(
    rows: Rows, draws: np.ndarray, subsets: np.ndarray, tickets: np.ndarray, out: np.ndarray, kept: np.ndarray
) -> None:
    """Each subset's mean distance to the own centre, mean distance between centres, and silhouette.

    `kept` is empty, or receives each row's cluster.
    """
    point_of = np.zeros(rows.n, np.int32)
    while True:
        job = take_ticket(tickets)
        if job >= len(subsets):
            return
        points = gather(rows, columns_of(rows, subsets[job]), point_of)
        centres, cluster, distance, sizes = _kmeans(points, draws)
        spread = splat(0)
        for tile in range(len(points.x)):
            spread += sqrt(load(distance, tile)) * load(points.repeats, tile)
        apart, pairs = 0.0, 0
        for a in range(len(sizes)):
            for b in range(a):
                square = 0.0
                for j in range(centres.shape[1]):
                    square += (centres[a, j] - centres[b, j]) ** 2
                apart, pairs = apart + (np.sqrt(square) if sizes[a] and sizes[b] else 0.0), pairs + 1
        out[job, 0], out[job, 1] = total(spread) / rows.n, apart / pairs
        out[job, 2] = _silhouette(points, cluster, sizes) / rows.n
        for row in range(kept.shape[1]):
            kept[job, row] = cluster[point_of[row]]
