import numpy as np
import pytest
from sklearn.linear_model import Ridge

from fsel.kernels.screen import linear_gains


def test_linear_gains_equal_those_of_refitting_a_ridge_regression():
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(80, 32)) + rng.normal(size=(80, 1))).astype(np.float32)
    targets, weight = x[:, :6] @ rng.normal(size=(6, 2)), rng.uniform(0.1, 1, 80).astype(np.float32)

    def loss(columns):
        model = Ridge().fit(x[:, columns], targets, sample_weight=weight)
        return weight @ ((targets - model.predict(x[:, columns])) ** 2).sum(axis=1) + (model.coef_**2).sum()

    subset, gains = [1, 4, 20], np.zeros((4, 2, 16), np.float32)
    tiles = np.ascontiguousarray(x.reshape(80, 2, 16).swapaxes(0, 1))
    linear_gains(tiles, np.array(subset), weight, np.ascontiguousarray(targets.T * weight, np.float32), gains)
    gains, now = gains.reshape(4, 32), loss(subset)
    assert gains[0, 2] == pytest.approx(now - loss([1, 4, 20, 2]), rel=1e-3)
    assert gains[1, 17] == pytest.approx(now - loss([17, 4, 20]), rel=1e-3)
    assert gains[2, 4] == pytest.approx(now - loss([1, 20]), rel=1e-3)
