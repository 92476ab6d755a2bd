"""k nearest neighbours for all folds at once. Sixteen near queries walk the tree together, one in each lane.

Rows tied at the k-th distance share the remaining votes equally, so row order cannot matter.
A tied vote goes to the class with the nearest neighbour.
"""

import numpy as np

from fsel.kernels.jit import inline, inner, lean
from fsel.kernels.kdtree import Tree, build_tree
from fsel.kernels.points import Points, floats, vectors
from fsel.kernels.simd import (
    LANES,
    Vector,
    any_at_most,
    if_equal,
    if_less,
    keep_rolled,
    load,
    log,
    maximum,
    minimum,
    splat,
    store,
    total,
)

TIE = 1e-5  # squared distances this close, relatively, differ only by rounding
FAR = 1e37


@inline
def _box_distances(tree: Tree, node: int, queries: np.ndarray, p: int) -> tuple[Vector, Vector]:
    """From each query to the boxes of this node and the next."""
    first, second = splat(0), splat(0)
    for j in range(p):
        query = load(queries, j)
        gap = query - minimum(maximum(query, tree.low[node, j]), tree.high[node, j])
        other = query - minimum(maximum(query, tree.low[node + 1, j]), tree.high[node + 1, j])
        first, second = first + gap * gap, second + other * other
    return first, second


@lean
def _walk(
    points: Points, tree: Tree, queries: np.ndarray, nearest: np.ndarray, stack: np.ndarray, bounds: np.ndarray,
    found: np.ndarray, distances: np.ndarray,
) -> int:  # fmt: skip
    """Keep each lane's k least distances in `nearest`, and list each point that was ever within some lane's reach."""
    p, k, members = points.x.shape[1], len(nearest) // LANES, tree.members
    folds, reach = load(queries, p), load(nearest, k - 1)
    stack[0], height, count = 0, 1, 0
    store(bounds, 0, 0)
    while height:
        height -= 1
        if not any_at_most(load(bounds, height), reach):
            continue
        start, end, child = tree.nodes[stack[height], 0], tree.nodes[stack[height], 1], tree.nodes[stack[height], 2]
        if child:
            first, second = _box_distances(tree, child, queries, p)
            first_nearer = total(first - second) < 0
            stack[height + first_nearer], stack[height + 1 - first_nearer] = child, child + 1
            store(bounds, height + first_nearer, first)
            store(bounds, height + 1 - first_nearer, second)
            height += 2
            continue
        known = count
        for group in range(start // 4, (end + 3) // 4):
            four, i = tree.packed[group], 4 * group
            a = b = c = d = splat(0)
            for j in range(p):
                keep_rolled()
                query = load(queries, j)
                ga, gb, gc, gd = query - four[j, 0], query - four[j, 1], query - four[j, 2], query - four[j, 3]
                a, b, c, d = a + ga * ga, b + gb * gb, c + gc * gc, d + gd * gd
            if any_at_most(minimum(minimum(a, b), minimum(c, d)), reach):
                count = _note(points, folds, reach, members[i], a, found, distances, count, start <= i < end)
                count = _note(points, folds, reach, members[i + 1], b, found, distances, count, start <= i + 1 < end)
                count = _note(points, folds, reach, members[i + 2], c, found, distances, count, start <= i + 2 < end)
                count = _note(points, folds, reach, members[i + 3], d, found, distances, count, start <= i + 3 < end)
        for entry in range(known, count):
            for _ in range(min(int(points.repeats[found[entry]]), k)):
                distance = load(distances, entry)
                for rank in range(k):
                    held = load(nearest, rank)
                    store(nearest, rank, minimum(held, distance))
                    distance = maximum(held, distance)
        reach = load(nearest, k - 1) * (1 + TIE)
    return count


@inline
def _note(
    points: Points, folds: Vector, reach: Vector, point: int, distance: Vector, found: np.ndarray,
    distances: np.ndarray, count: int, real: bool,
) -> int:  # fmt: skip
    """Always write, and count only a hit: a branch here could not be predicted."""
    distance = if_equal(folds, points.fold[point], np.inf, distance)
    store(distances, count, distance)
    found[count] = point
    return count + (any_at_most(distance, reach) & real)


@lean
def _vote(
    points: Points, k: int, radius: Vector, found: np.ndarray, distances: np.ndarray, ballots: np.ndarray
) -> None:
    """Leave each class's log share of the vote in `ballots[0]`."""
    inner_edge, outer_edge = radius * (1 - TIE), radius * (1 + TIE)
    for label in range(points.classes):
        store(ballots, (0, label), 0)
        store(ballots, (1, label), 0)
        store(ballots, (2, label), FAR)
    inside, tied = splat(0), splat(0)
    for entry in range(len(found)):
        point, distance = found[entry], load(distances, entry)
        label, is_inside = int(points.label[point]), if_less(distance, inner_edge, 1, 0)
        is_tied = if_less(outer_edge, distance, 0, 1) - is_inside
        inside, tied = inside + is_inside * points.repeats[point], tied + is_tied * points.repeats[point]
        store(ballots, (0, label), load(ballots, (0, label)) + is_inside * points.weight[point])
        store(ballots, (1, label), load(ballots, (1, label)) + is_tied * points.weight[point])
        store(ballots, (2, label), minimum(load(ballots, (2, label)), distance))
    share, cast, most = (k - inside) / maximum(tied, 1), splat(1e-30), splat(0)
    for label in range(points.classes):
        votes = load(ballots, (0, label)) + share * load(ballots, (1, label))
        store(ballots, (0, label), votes)
        cast, most = cast + votes, maximum(most, votes)
    closest, winner, leaders = splat(np.inf), splat(0), splat(0)
    for label in range(points.classes):
        trails = if_less(load(ballots, (0, label)), most * (1 - 1e-6), 1, 0)
        distance = if_equal(trails, 1, np.inf, load(ballots, (2, label)))
        winner = if_less(distance, closest * (1 - TIE), label, winner)
        closest, leaders = minimum(closest, distance), leaders + 1 - trails
    for label in range(points.classes):
        edge = if_equal(winner, label, if_less(1, leaders, 1e-5, 0), 0)
        store(ballots, (0, label), log(maximum(load(ballots, (0, label)) / cast, 1e-16)) + edge)


@inner
def knn(points: Points, columns: np.ndarray, k: int) -> np.ndarray:
    tiles, p, _ = points.x.shape
    tree = build_tree(points, min(16 + 2 * p, 96))
    asked, n = np.zeros(points.n + 1, np.int32), 0
    for point in tree.order:
        asked[n] = point
        n += points.fold[point] < points.folds
    queries, nearest = floats((p + 1) * LANES), floats(k * LANES)
    stack, bounds = np.zeros(tree.depth + 2, np.int32), floats((tree.depth + 2) * LANES)
    found, distances = np.zeros(points.n + 1, np.int32), np.empty((points.n + 1) * LANES, np.float32)
    ballots, decisions = vectors(3, points.classes), vectors(tiles, points.classes)
    for first in range(0, n, LANES):
        for lane in range(LANES):
            point = asked[min(first + lane, n - 1)]
            for j in range(p):
                queries[j * LANES + lane] = tree.values[point, j]
            queries[p * LANES + lane] = points.fold[point]
        for rank in range(k):
            store(nearest, rank, FAR)
        count = _walk(points, tree, queries, nearest, stack, bounds, found, distances)
        _vote(points, k, load(nearest, k - 1), found[:count], distances, ballots)
        for lane in range(min(LANES, n - first)):
            point = asked[first + lane]
            for label in range(points.classes):
                decisions[point // LANES, label, point % LANES] = ballots[0, label, lane]
    return decisions
