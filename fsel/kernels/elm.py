"""The extreme learning machine: fixed random sigmoid units, and least squares on their outputs."""

from typing import NamedTuple

import numpy as np

from fsel.kernels.algebra import add_gram, cholesky, combine, solve
from fsel.kernels.jit import inner
from fsel.kernels.points import Points, floats, predict_fold, tiles_for, vectors
from fsel.kernels.simd import LANES, exp, if_equal, load, store

SHARPNESS = 4.0  # outputs aim at 0 and 1; this makes them behave like logits


class Layer(NamedTuple):
    weights: np.ndarray  # units × encoded columns
    biases: np.ndarray
    ridge: float  # per unit of training weight


@inner
def elm(points: Points, columns: np.ndarray, layer: Layer) -> np.ndarray:
    tiles, p, _ = points.x.shape
    units, classes = len(layer.biases), points.classes
    weights = floats(units * p)
    for unit in range(units):
        for j in range(p):
            weights[unit * p + j] = layer.weights[unit, columns[j]]
    # With the one-hot labels as further columns, one Gram matrix holds both sides of the normal equations.
    hidden = vectors(tiles, units + classes)
    for tile in range(tiles):
        for unit in range(units):
            store(hidden, (tile, unit), combine(points.x, tile, weights[unit * p :]) + layer.biases[unit])
        for unit in range(units):
            store(hidden, (tile, unit), 1 / (1 + exp(0 - load(hidden, (tile, unit)))))
        for k in range(classes):
            store(hidden, (tile, units + k), if_equal(load(points.label, tile), k, 1, 0))
    order = units + classes + 1
    grams, held = np.zeros((points.folds + 2, order, order)), floats(tiles * LANES)
    whole = grams[points.folds + 1]
    for fold in range(0 if points.folds > 1 else 1, points.folds + 1):
        first, last = points.starts[fold] // LANES, tiles_for(points.starts[fold + 1])
        for tile in range(first, last):
            store(held, tile, if_equal(load(points.fold, tile), fold, load(points.weight, tile), 0))
        add_gram(hidden, held, first, last, grams[fold])
        for i in range(order):
            for j in range(i + 1):
                whole[i, j] += grams[fold, i, j]
    decisions, coefficients = vectors(tiles, classes), floats(units + classes)
    for fold in range(points.folds):
        gram, training_weight = grams[fold], 0.0
        for i in range(order):
            for j in range(i + 1):
                gram[i, j] = whole[i, j] - gram[i, j]
        for k in range(classes):
            training_weight += gram[units + k, units + k]
        for unit in range(units):
            gram[unit, unit] += layer.ridge * training_weight
        cholesky(gram, units, 0.0)
        for k in range(classes):
            solve(gram, gram[units + k, :units])
            for unit in range(units):
                coefficients[unit] = SHARPNESS * gram[units + k, unit]
            predict_fold(hidden, points, fold, coefficients, decisions, k)
    return decisions
