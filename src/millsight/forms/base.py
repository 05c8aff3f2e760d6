"""What a fitted model computes, as plain arrays. Prediction, saving and exact explanation all start from a form."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from millsight.portable import Portable

KERNEL_BLOCK = 200_000  # Kernel entries computed at once: few enough to stay in the processor's cache.


class Form(Portable, ABC):
    """A function from a matrix to scores: one column for a quantity or two classes, else one for each class."""

    @abstractmethod
    def __call__(self, X: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Linear(Form, tag="linear"):
    weights: np.ndarray  # (columns, outputs)
    intercept: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return X @ self.weights + self.intercept


@dataclass(frozen=True, eq=False)
class Quadratic(Form, tag="quadratic"):
    """xᵀ A x, with a symmetric A for each output."""

    matrices: np.ndarray  # (outputs, columns, columns)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return np.einsum("kij,ij->ik", X @ self.matrices, X)


@dataclass(frozen=True, eq=False)
class Kernel(Form, tag="kernel"):
    """f(x) = intercept + Σ_s weights_s · Π_j exp(−rates_j · |x_j − centres_sj|^power), with a power of 1 or 2."""

    centres: np.ndarray  # (support vectors, columns)
    weights: np.ndarray  # (support vectors, outputs)
    intercept: np.ndarray
    rates: np.ndarray
    power: int = 2

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if not len(self.centres):
            return np.tile(self.intercept, (len(X), 1))
        step = max(1, KERNEL_BLOCK // len(self.centres))
        origin, stretch = self.centres[0], self.rates ** (1 / self.power)
        centres = (self.centres - origin) * stretch
        scores = np.empty((len(X), len(self.intercept)))
        for start in range(0, len(X), step):
            exponent = self._exponent((X[start : start + step] - origin) * stretch, centres)
            scores[start : start + step] = np.exp(exponent, out=exponent) @ self.weights
        return scores + self.intercept

    def _exponent(self, X: np.ndarray, centres: np.ndarray) -> np.ndarray:
        if self.power == 1:
            from scipy.spatial.distance import cdist

            return -cdist(X, centres, "cityblock")
        exponent = (2 * X) @ centres.T
        exponent -= np.einsum("ij,ij->i", X, X)[:, None]
        exponent -= np.einsum("ij,ij->i", centres, centres)
        return np.minimum(exponent, 0, out=exponent)


@dataclass(frozen=True, eq=False)
class Trees(Form, tag="trees"):
    """A sum of trees. A row goes left where its value, rounded to float32, is at most the threshold."""

    roots: np.ndarray
    feature: np.ndarray  # −1 at a leaf.
    threshold: np.ndarray
    children: np.ndarray  # (nodes, 2): left and right.
    blank_left: np.ndarray
    value: np.ndarray  # (nodes, outputs)
    intercept: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        from millsight.forms.traversal import sum_leaves

        X = np.ascontiguousarray(X, dtype=np.float32)
        return sum_leaves(X, self.roots, *self._layout, self.threshold, self.blank_left, self.value) + self.intercept

    @cached_property
    def _layout(self) -> tuple[np.ndarray, np.ndarray]:
        from millsight.forms.traversal import lay_out

        return lay_out(self.roots, self.feature, self.children)

    @property
    def nodes(self) -> tuple[np.ndarray, ...]:
        return self.roots, self.feature, self.threshold, self.children, self.blank_left, self.value


@dataclass(frozen=True, eq=False)
class Sum(Form, tag="sum"):
    """A weighted sum of forms: a blend, or one form brought back to the target's units."""

    parts: tuple[Form, ...]
    weights: np.ndarray
    intercept: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return sum((weight * part(X) for part, weight in zip(self.parts, self.weights, strict=True)), self.intercept)


@dataclass(frozen=True, eq=False)
class Narrowed(Form, tag="narrowed"):
    """A form of some of the columns."""

    columns: np.ndarray
    inner: Form

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.inner(X[:, self.columns])


@dataclass(frozen=True, eq=False)
class Chain(Form, tag="chain"):
    """One form applied to another's output."""

    first: Form
    second: Form

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.second(self.first(X))


@dataclass(frozen=True, eq=False)
class Network(Form, tag="network"):
    """A trained network: "perceptron" or "convolutional", and its weights. Only calling it loads torch."""

    architecture: str
    weights: dict[str, np.ndarray]

    def __call__(self, X: np.ndarray) -> np.ndarray:
        from millsight.forms.architectures import evaluate

        return evaluate(self.architecture, self.weights, X)
