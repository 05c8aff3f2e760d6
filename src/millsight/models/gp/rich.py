"""The covariance of the default model's process: a smooth and a rough kernel under one amplitude."""

from dataclasses import dataclass

import numpy as np

from millsight.forms import CompiledKernel, Form, NearlyAdditive, Rotated, Tilted
from millsight.forms.pair_loops import fill_nearly_additive
from millsight.forms.rich_kernels import rising_columns, within_reach
from millsight.models.gp.covariance import JITTER, rbf_exponent


@dataclass(frozen=True, eq=False, kw_only=True)
class RichCovariance:
    """a(x) a(z) (smooth · RBF + rough · nearly additive) + linear · x·z + 1, where ln a is linear in x.

    The noise grows with the amplitude a, and has slopes of its own.
    """

    smooth: float
    smooth_rates: np.ndarray  # The inverses of the length scales.
    rotation: np.ndarray | None  # Mixes the smooth kernel's scaled columns.
    rough: float
    rough_rates: np.ndarray
    shares: np.ndarray
    tilts: np.ndarray  # The slopes of ln a.
    linear: float
    noise: float
    noise_slopes: np.ndarray
    shared: float  # The variance of the noise that a group's rows have in common, where a is 1.

    def amplitudes(self, X: np.ndarray) -> np.ndarray:
        """a(x) at each row."""
        return np.exp(within_reach(X) @ self.tilts)

    def along_axes(self, X: np.ndarray) -> np.ndarray:
        """The rows in the smooth kernel's coordinates."""
        scaled = X * self.smooth_rates
        return scaled if self.rotation is None else scaled @ self.rotation

    def product(self, X: np.ndarray, Z: np.ndarray) -> np.ndarray:
        """The two kernels alone, between the rows of `X` and those of `Z`."""
        rows = rising_columns(X * self.rough_rates)
        others = rising_columns(Z * self.rough_rates)
        total = np.empty((len(X), len(Z)))
        fill_nearly_additive(rows, others, self.shares, total, lower=False)
        total *= self.rough
        total += self.smooth * np.exp(rbf_exponent(self.along_axes(X), self.along_axes(Z)))
        total *= self.amplitudes(X)[:, None]
        total *= self.amplitudes(Z)
        return total

    def row_signal(self, X: np.ndarray) -> np.ndarray:
        """The diagonal of `product(X, X)`."""
        return (self.smooth + self.rough) * self.amplitudes(X) ** 2

    def row_noise(self, X: np.ndarray) -> np.ndarray:
        """The variance of each row's own noise."""
        return self.noise * np.exp(within_reach(X) @ (self.noise_slopes + 2 * self.tilts)) + JITTER

    def row_shared(self, X: np.ndarray) -> np.ndarray:
        """The variance of the noise that each row shares with its group."""
        return self.shared * self.amplitudes(X) ** 2

    def form(self, centres: np.ndarray, weights: np.ndarray) -> Form:
        """The function x → product(x, centres) · weights."""
        scaled = self.amplitudes(centres)[:, None] * weights
        rough = NearlyAdditive(centres=centres, weights=self.rough * scaled, rates=self.rough_rates, shares=self.shares)
        smooth: CompiledKernel | Rotated
        if self.rotation is None:
            zero = np.zeros(weights.shape[1])
            smooth = CompiledKernel(
                centres=centres, weights=self.smooth * scaled, intercept=zero, rates=self.smooth_rates**2
            )
        else:
            axes = self.smooth_rates[:, None] * self.rotation
            smooth = Rotated(centres=centres, weights=self.smooth * scaled, axes=axes)
        return Tilted(self.tilts, (smooth, rough))
