"""A k-d tree, split at the mean of the widest column. That cuts cleanly through sparse and one-hot data."""

from typing import NamedTuple

import numpy as np

from fsel.kernels.algebra import copy_point
from fsel.kernels.jit import inner, lean
from fsel.kernels.points import Points, floats, tiles_for, trains, vectors
from fsel.kernels.simd import LANES, load, maximum, minimum, splat, store

SAMPLE = 24  # points that choose a split


class Tree(NamedTuple):
    values: np.ndarray  # points × padded columns
    order: np.ndarray  # all points, with near ones together
    members: np.ndarray  # the training points among them
    packed: np.ndarray  # their values, four points to a row and column by column, as a search reads them
    nodes: np.ndarray  # each has a range of `members`, and its first child or 0
    low: np.ndarray  # the corners of each node's box
    high: np.ndarray
    depth: int


@lean
def _split(values: np.ndarray, order: np.ndarray, p: int, moments: np.ndarray) -> int:
    """Partition `order`, and return the size of the first part."""
    n, width = len(order), values.shape[1] // LANES
    taken = min(n, SAMPLE)
    for block in range(width):
        origin, shift, square = load(values[order[0]], block), splat(0), splat(0)
        for i in range(taken):
            gap = load(values[order[i * n // taken]], block) - origin
            shift, square = shift + gap, square + gap * gap
        store(moments, block, square - shift * shift / taken)
        store(moments, width + block, origin + shift / taken)
    widest = 0
    for j in range(p):
        widest = j if moments[j] > moments[widest] else widest
    threshold, below = moments[width * LANES + widest], 0
    for i in range(n):
        point = order[i]
        order[i], order[below] = order[below], point
        below += values[point, widest] < threshold
    return below if 0 < below < n else n // 2


@inner
def build_tree(points: Points, leaf_size: int) -> Tree:
    n, p = points.n, points.x.shape[1]
    width = tiles_for(p)
    values, moments = floats(n * width * LANES).reshape((n, width * LANES)), floats(2 * width * LANES)
    order, nodes = np.zeros(n, np.int32), np.zeros((2 * n, 4), np.int32)
    for i in range(n):
        order[i] = i
        copy_point(points.x, i, values[i])
    nodes[0, 1], made, node = n, 1, 0
    while node < made:
        start, end = nodes[node, 0], nodes[node, 1]
        if end - start > leaf_size:
            middle = start + _split(values, order[start:end], p, moments)
            nodes[made, 0], nodes[made, 1], nodes[made + 1, 0], nodes[made + 1, 1] = start, middle, middle, end
            nodes[made, 3] = nodes[made + 1, 3] = nodes[node, 3] + 1
            nodes[node, 2] = made
            made += 2
        node += 1
    members, before = np.zeros(n + 4, np.int32), np.zeros(n + 1, np.int32)
    for i in range(n):
        members[before[i]] = order[i]
        before[i + 1] = before[i] + trains(points, order[i])
    packed = np.zeros((before[n] // 4 + 1, p, 4), np.float32)
    for i in range(before[n]):
        for j in range(p):
            packed[i // 4, j, i % 4] = values[members[i], j]
    low, high = vectors(made, width), vectors(made, width)
    for node in range(made - 1, -1, -1):
        nodes[node, 0], nodes[node, 1] = before[nodes[node, 0]], before[nodes[node, 1]]
        child = nodes[node, 2]
        for block in range(width):
            if child:
                least = minimum(load(low, (child, block)), load(low, (child + 1, block)))
                most = maximum(load(high, (child, block)), load(high, (child + 1, block)))
            else:
                least, most = splat(np.inf), splat(-np.inf)
                for i in range(nodes[node, 0], nodes[node, 1]):
                    value = load(values[members[i]], block)
                    least, most = minimum(least, value), maximum(most, value)
            store(low, (node, block), least)
            store(high, (node, block), most)
    shape = (made, width * LANES)
    return Tree(values, order, members, packed, nodes, low.reshape(shape), high.reshape(shape), nodes[made - 1, 3])
