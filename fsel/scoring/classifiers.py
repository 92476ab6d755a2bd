"""The compiled classifiers: their parameters, and what each hands its kernel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fsel.kernels.batch import scoring_loop
from fsel.kernels.elm import Layer, elm
from fsel.kernels.knn import knn
from fsel.kernels.linear import linear_svm, logistic
from fsel.kernels.svm import Kernel, kernel_svm
from fsel.scoring.encoding import Encoder, Invariance
from fsel.settings import Declared, number, setting

Failures = dict[frozenset[int], str]
"""The cause, by a subset's feature positions."""


@dataclass(frozen=True)
class Classifier(Declared):
    invariance: ClassVar[Invariance] = "none"
    linear: ClassVar[bool] = False
    gives_probabilities: ClassVar[bool] = False
    max_rows: ClassVar[int] = 20_000
    """The default cap on search rows."""
    speed: ClassVar[float] = 1.0
    """How much searching a default run can afford, relative to logistic regression."""

    def prepare(self, encoder: Encoder, seed: int) -> tuple[Callable[..., None], Any]:
        """A scoring loop like those of `fsel.kernels.batch`, and its parameters."""
        raise NotImplementedError

    def failures(self, parameters: Any) -> Failures:
        """The subsets that the loop with these parameters could not fit so far. They score as a blind guess."""
        return {}


@dataclass(frozen=True)
class _Penalised(Classifier):
    C: float = setting(1.0, "The weight of the training loss against the L2 penalty.", low=1e-9, high=1e12)


@dataclass(frozen=True)
class _Linear(_Penalised):
    invariance: ClassVar[Invariance] = "affine"
    linear = True

    def penalties(self, encoder: Encoder) -> np.ndarray:
        return 1 / (self.C * encoder.stretch**2)


@dataclass(frozen=True)
class Logistic(_Linear):
    gives_probabilities = True

    def prepare(self, encoder: Encoder, seed: int) -> tuple[Callable[..., None], Any]:
        return scoring_loop(logistic), self.penalties(encoder)


@dataclass(frozen=True)
class LinearSvm(_Linear):
    def prepare(self, encoder: Encoder, seed: int) -> tuple[Callable[..., None], Any]:
        return scoring_loop(linear_svm), self.penalties(encoder)


@dataclass(frozen=True)
class RbfSvm(_Penalised):
    max_rows = 5_000
    gamma: float | None = setting(None, "The kernel's scale. By default 1 / (columns × variance).", number, low=1e-12)

    def shape(self) -> tuple[int, float]:
        return 0, 0.0

    def prepare(self, encoder: Encoder, seed: int) -> tuple[Callable[..., None], Any]:
        squares = encoder.variances + encoder.means**2
        return scoring_loop(kernel_svm), Kernel(self.C, self.gamma or 0.0, *self.shape(), encoder.means, squares)


@dataclass(frozen=True)
class PolySvm(RbfSvm):
    degree: int = setting(3, "The degree of (gamma x·y + coef0).", low=1, high=5)
    coef0: float = setting(0.0, "The kernel's constant term.")

    def shape(self) -> tuple[int, float]:
        return self.degree, self.coef0


@dataclass(frozen=True)
class Elm(Classifier):
    units: int = setting(20, "Hidden sigmoid units.", low=1, high=500)
    ridge: float = setting(1e-5, "The L2 penalty on the output weights, per training row.", low=1e-6)

    def layer(self, columns: int, seed: int) -> Layer:
        """A subset uses its own columns of this one weight matrix."""
        rng = np.random.default_rng(seed)
        biases = rng.uniform(0, 1, self.units).astype(np.float32)
        return Layer(np.ascontiguousarray(rng.uniform(-1, 1, (columns, self.units)).T, np.float32), biases, self.ridge)

    def prepare(self, encoder: Encoder, seed: int) -> tuple[Callable[..., None], Any]:
        return scoring_loop(elm), self.layer(encoder.width, seed)


@dataclass(frozen=True)
class Knn(Classifier):
    invariance: ClassVar[Invariance] = "shift"
    gives_probabilities = True
    max_rows = 10_000
    k: int = setting(5, "Neighbours that vote.", low=1, high=1000)

    def prepare(self, encoder: Encoder, seed: int) -> tuple[Callable[..., None], Any]:
        return scoring_loop(knn), self.k
