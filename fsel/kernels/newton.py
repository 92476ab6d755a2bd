"""Minimises a penalised softmax loss: L-BFGS, preconditioned by a Hessian that is renewed when that pays.

Class 0 has the logit 0 and each other class has a row of coefficients. The penalty is on the rows' distances from
their mean, which gives the predictions of the usual model with a row for every class.
"""

from typing import NamedTuple

import numpy as np

from fsel.kernels.algebra import NOISE, add_gram, cholesky, combine, dot, solve
from fsel.kernels.jit import inner, lean
from fsel.kernels.points import floats, vectors
from fsel.kernels.simd import LANES, any_at_most, exp, if_equal, load, maximum, splat, store, total

MEMORY = 12  # steps that L-BFGS remembers
MOST_SWEEPS = 1000
LARGEST_HESSIAN = 1600  # coefficients; beyond them the preconditioner is a diagonal


class Solver(NamedTuple):
    x: np.ndarray
    label: np.ndarray
    penalty: np.ndarray  # per column
    probability: np.ndarray  # tiles × classes but the first × LANES, as of the last sweep
    sums: np.ndarray
    coefficients: np.ndarray  # float32, for the sweep
    curvature: np.ndarray
    gram: np.ndarray
    factor: np.ndarray  # of the Hessian, or empty
    history: np.ndarray  # L-BFGS's steps and changes of gradient
    scratch: np.ndarray
    renewal_price: float  # in sweeps


@inner
def new_solver(x: np.ndarray, label: np.ndarray, penalty: np.ndarray, classes: int) -> Solver:
    tiles, p, _ = x.shape
    m = classes - 1
    size = m * p
    order = size if size <= LARGEST_HESSIAN else 0
    even = p + p % 2 if order else 0
    # Rough cycle counts. They depend on shapes alone, so a score never depends on timing.
    renewal = m * (m + 1) / 2 * p * p / 2 * (1.4 * tiles + 5) + size**3 / 20 + 8.0 * size * size
    sweep = tiles * m * (3.5 * p + 30) + size * size / 2 + 40 * size + 200
    return Solver(
        x,
        label,
        penalty,
        vectors(tiles, m),
        vectors(m, p),
        floats(size),
        floats(tiles * LANES),
        np.zeros((even, even)),
        np.zeros((order, order)),
        np.zeros((2 * MEMORY, size)),
        np.zeros((5, max(size, MEMORY))),
        renewal / sweep if order else np.inf,
    )


@lean
def sweep(s: Solver, theta: np.ndarray, weight: np.ndarray, margin: float, gradient: np.ndarray) -> None:
    """The gradient of the loss alone. With two classes, a point's own class must lead by `margin` to be at ease."""
    x, probability, sums = s.x, s.probability, s.sums
    m, p, _ = sums.shape
    for i in range(m * p):
        s.coefficients[i] = theta[i]
        store(sums, (0, i), 0)
    for tile in range(len(x)):
        w, label = load(weight, tile), load(s.label, tile)
        if not any_at_most(1e-30, w):
            continue
        if m == 1:
            logit = combine(x, tile, s.coefficients) + if_equal(label, 0, margin, -margin)
            store(probability, (tile, 0), 1)
            share = 1 / (1 + exp(0 - logit))
        else:
            top = splat(0)
            for k in range(m):
                logit = combine(x, tile, s.coefficients[k * p :])
                store(probability, (tile, k), logit)
                top = maximum(top, logit)
            mass = exp(0 - top)
            for k in range(m):
                odds = exp(load(probability, (tile, k)) - top)
                store(probability, (tile, k), odds)
                mass += odds
            share = 1 / mass
        for k in range(m):
            chance = load(probability, (tile, k)) * share
            store(probability, (tile, k), chance)
            residual = w * (chance - if_equal(label, k + 1, 1, 0))
            for j in range(p):
                store(sums, (k, j), load(sums, (k, j)) + residual * load(x, (tile, j)))
    for i in range(m * p):
        gradient[i] = total(load(sums, (0, i)))


@lean
def add_penalty(s: Solver, theta: np.ndarray, gradient: np.ndarray) -> None:
    m, p, _ = s.sums.shape
    for j in range(p):
        mean = 0.0
        for k in range(m):
            mean += theta[k * p + j] / (m + 1)
        for k in range(m):
            gradient[k * p + j] += s.penalty[j] * (theta[k * p + j] - mean)


@lean
def renew(s: Solver, weight: np.ndarray) -> None:
    """Factor the Hessian at the last sweep."""
    m, p, _ = s.sums.shape
    for a in range(m):
        for b in range(a + 1):
            same = 1.0 if a == b else 0.0
            for tile in range(len(s.x)):
                spread = load(s.probability, (tile, a)) * (same - load(s.probability, (tile, b)))
                store(s.curvature, tile, load(weight, tile) * spread)
            for i in range(p):
                for j in range(i + 1):
                    s.gram[i, j] = 0
            add_gram(s.x, s.curvature, 0, len(s.x), s.gram)
            for i in range(p):
                for j in range(i + 1):
                    s.factor[a * p + i, b * p + j] = s.factor[a * p + j, b * p + i] = s.gram[i, j]
                s.factor[a * p + i, b * p + i] += s.penalty[i] * (same - 1 / (m + 1))
    cholesky(s.factor, m * p, NOISE)


@lean
def _direction(s: Solver, gradient: np.ndarray, steps: int, out: np.ndarray) -> None:
    """L-BFGS's two loops, giving the step to subtract."""
    size, shares, inverse_curvatures = len(out), s.scratch[3], s.scratch[4]
    for i in range(size):
        out[i] = gradient[i]
    for age in range(steps - 1, max(steps - MEMORY, 0) - 1, -1):
        slot = age % MEMORY
        shares[slot] = share = dot(s.history[slot], out, size) * inverse_curvatures[slot]
        for i in range(size):
            out[i] -= share * s.history[MEMORY + slot, i]
    if len(s.factor):
        solve(s.factor, out)
    else:
        slot = (steps - 1) % MEMORY
        change = s.history[MEMORY + slot]
        scale = 1 / (inverse_curvatures[slot] * dot(change, change, size)) if steps else 1 / len(s.label)
        for i in range(size):
            out[i] *= scale
    for age in range(max(steps - MEMORY, 0), steps):
        slot = age % MEMORY
        share = shares[slot] - dot(s.history[MEMORY + slot], out, size) * inverse_curvatures[slot]
        for i in range(size):
            out[i] += share * s.history[slot, i]


@lean
def minimise(
    s: Solver, theta: np.ndarray, gradient: np.ndarray, weight: np.ndarray, margin: float, tolerance: float
) -> None:
    """Improve `theta`, whose penalised `gradient` is given, until a step promises less than `tolerance`.

    That last step is left in `s.scratch[0]`, so `theta` and `gradient` still belong together.
    """
    size = len(theta)
    direction, trial, trial_gradient = s.scratch[0, :size], s.scratch[1, :size], s.scratch[2, :size]
    if not len(s.factor):
        tolerance *= 1e-3  # without a Hessian the promise is far too low
    steps, sweeps, renewed, last_promise = 0, 0, 0, np.inf
    while sweeps < MOST_SWEEPS:
        _direction(s, gradient, steps, direction)
        promise = dot(gradient, direction, size)
        if promise > 0.03 * last_promise and promise > 4 * tolerance and sweeps - renewed >= s.renewal_price:
            renew(s, weight)
            steps, renewed, last_promise = 0, sweeps, np.inf
            continue
        if not promise > tolerance:
            return
        # The loss is convex, so its slope alone tells whether a step went too far.
        length, slope = 1.0, 0.0
        while sweeps < MOST_SWEEPS:
            for i in range(size):
                trial[i] = theta[i] - length * direction[i]
            sweep(s, trial, weight, margin, trial_gradient)
            add_penalty(s, trial, trial_gradient)
            sweeps += 1
            slope = -dot(trial_gradient, direction, size)
            if slope <= 0.4 * promise:
                break
            length *= max(promise / (promise + slope), 0.1)
        curvature = length * (promise + slope)
        if curvature > 0:
            slot = steps % MEMORY
            for i in range(size):
                s.history[slot, i] = trial[i] - theta[i]
                s.history[MEMORY + slot, i] = trial_gradient[i] - gradient[i]
            s.scratch[4, slot] = 1 / curvature
            steps += 1
        for i in range(size):
            theta[i], gradient[i], direction[i] = trial[i], trial_gradient[i], 0
        last_promise = promise


@lean
def restart(s: Solver, theta: np.ndarray, gradient: np.ndarray, weight: np.ndarray, margin: float) -> None:
    """Take the gradient and the Hessian afresh at `theta`."""
    sweep(s, theta, weight, margin, gradient)
    add_penalty(s, theta, gradient)
    if len(s.factor):
        renew(s, weight)
