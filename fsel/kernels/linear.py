"""Logistic regression and the linear SVM. The last column of their points is all ones, for the intercept."""

import numpy as np

from fsel.kernels.algebra import CHUNK, NOISE, add_gram, cholesky
from fsel.kernels.jit import inner, lean
from fsel.kernels.newton import minimise, new_solver, restart, sweep
from fsel.kernels.pairs import pair_points, settle_votes, vote
from fsel.kernels.points import Points, floats, predict_fold, split_weights, tiles_for, vectors
from fsel.kernels.simd import LANES, load, store

FREE = 1e-6  # the intercept's penalty, which only keeps it finite
TOLERANCE = 2e-3  # in log-likelihood: a logit is then off by a small part of its standard error
FIRM = 0.1  # the weakest penalty under which a fold may start from the fit to all rows
HINGE_MARGINS = (2.0, 8.0, 32.0, 128.0)


@inner
def _design(points: Points, columns: np.ndarray, penalties: np.ndarray) -> tuple[Points, np.ndarray]:
    """The points with their column of ones, and the penalty of each column.

    With more columns than points, an L2 model sees only their inner products, which n columns reproduce.
    """
    tiles, p, _ = points.x.shape
    width = min(p, points.n)
    x, penalty = vectors(tiles, width + 1), np.zeros(width + 1)
    if width == p:
        for j in range(p):
            penalty[j] = penalties[columns[j]]
        for tile in range(tiles):
            for j in range(p):
                store(x, (tile, j), load(points.x, (tile, j)))
    else:
        flipped, reach = vectors(CHUNK, width), floats(CHUNK * LANES)
        products = np.zeros((width + 1, width + 1))
        for first in range(0, p, len(reach)):
            for j in range(len(reach)):
                column = min(first + j, p - 1)
                reach[j] = (first + j < p) / penalties[columns[column]]
                for i in range(width if reach[j] else 0):
                    flipped[j // LANES, i, j % LANES] = points.x[i // LANES, column, i % LANES]
            add_gram(flipped, reach, 0, min(tiles_for(p - first), CHUNK), products)
        cholesky(products, width, NOISE)
        for i in range(width):
            penalty[i] = 1
            for j in range(i + 1):
                x[i // LANES, j, i % LANES] = products[i, j]
    for tile in range(tiles):
        store(x, (tile, width), 1)
    penalty[width] = FREE
    _, label, fold, weight, scored, repeats, starts, n, folds, classes = points
    return Points(x, label, fold, weight, scored, repeats, starts, n, folds, classes), penalty


@lean
def _may_share(points: Points, penalty: np.ndarray) -> bool:
    """A weak penalty would not pull a fold away from a start that has seen its rows, and the score would leak."""
    firm = points.folds > 2 and len(penalty) <= points.n // 2
    for j in range(len(penalty) - 1):
        firm &= penalty[j] >= FIRM
    return firm


@inner
def logistic(points: Points, columns: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    points, penalty = _design(points, columns, penalties)
    tiles, p, _ = points.x.shape
    size, sharing = (points.classes - 1) * p, _may_share(points, penalty)
    if points.classes == 2:  # scikit-learn gives two classes one row of coefficients, not two opposite halves
        for j in range(p):
            penalty[j] *= 2
    solver = new_solver(points.x, points.label, penalty, points.classes)
    sharing &= len(solver.factor) > 0
    start, start_gradient, theta, gradient = np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size)
    training, held, decisions = floats(tiles * LANES), floats(tiles * LANES), vectors(tiles, points.classes)
    if sharing:
        restart(solver, start, start_gradient, points.weight, 0.0)
        minimise(solver, start, start_gradient, points.weight, 0.0, 1.0)
        restart(solver, start, start_gradient, points.weight, 0.0)
    for fold in range(points.folds):
        split_weights(points, fold, training, held)
        for i in range(size):
            theta[i] = start[i]
        if sharing:
            sweep(solver, theta, held, 0.0, gradient)
            for i in range(size):
                gradient[i] = start_gradient[i] - gradient[i]
        else:
            restart(solver, theta, gradient, training, 0.0)
        minimise(solver, theta, gradient, training, 0.0, TOLERANCE)
        for i in range(size):
            solver.coefficients[i] = theta[i] - solver.scratch[0, i]
        for k in range(1, points.classes):
            predict_fold(points.x, points, fold, solver.coefficients[(k - 1) * p :], decisions, k)
    return decisions


@inner
def linear_svm(points: Points, columns: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """One machine per pair of classes, as in `SVC`.

    The hinge is the limit of softplus(m - m·y·f(x)) / m, so the logistic solver finds it as the margin m grows.
    """
    points, penalty = _design(points, columns, penalties)
    tiles, p, _ = points.x.shape
    votes, margins = vectors(tiles, 2 * points.classes), vectors(tiles, 1)
    start, theta, gradient = np.zeros(p), np.zeros(p), np.zeros(p)
    for a in range(points.classes):
        for b in range(a + 1, points.classes):
            pair = pair_points(points, a, b)
            solver = new_solver(pair.x, pair.label, np.zeros(p), 2)
            training, held = floats(len(pair.weight)), floats(len(pair.weight))
            sharing = _may_share(pair, penalty) and len(solver.factor) > 0
            for fold in range(-1 if sharing else 0, points.folds):  # fold -1 holds nothing out
                split_weights(pair, fold, training, held)
                warm = sharing and fold >= 0
                for j in range(p):
                    theta[j] = start[j] if warm else 0
                for stage in range(len(HINGE_MARGINS) - 2 if warm else 0, len(HINGE_MARGINS)):
                    margin = HINGE_MARGINS[stage]
                    for j in range(p):
                        solver.penalty[j] = 2 * penalty[j] / margin
                        theta[j] *= margin
                    restart(solver, theta, gradient, training, margin)
                    final = fold >= 0 and stage == len(HINGE_MARGINS) - 1
                    minimise(solver, theta, gradient, training, margin, TOLERANCE if final else 20 * TOLERANCE)
                    for j in range(p):
                        theta[j] /= margin
                for j in range(p):
                    solver.coefficients[j] = theta[j]
                    if fold < 0:
                        start[j] = theta[j]
                if fold >= 0:
                    predict_fold(points.x, points, fold, solver.coefficients, margins, 0)
            vote(margins, a, b, votes)
    return settle_votes(votes)
