"""How much less sure a model is at chosen settings than at the rows that it was tested on.

Held-out errors come from where production runs. A search goes to the edge of that, and picks the place where the model
errs in its favour. A Gaussian process over the training rows, shaped like the model's own function, says how much of a
prediction's error is the model's at each place. That part is enlarged for the picking.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from millsight.bundle.bundle import Bundle
from millsight.uncertainty.intervals import Forecast

MAX_ROWS = 250
PROBED_CELLS = 2000
PROBED_ROWS_RANGE = (6, 60)
MAX_COLUMNS = 12  # Those with the strongest effects.
MIN_EFFECT_SHARE = 0.05  # Of the strongest.
LENGTHS = 2.0 ** np.arange(0, 4.5, 0.75)  # In standard deviations of the strongest column.
AMPLITUDES = (1, 8)  # Of the function's variance over the training rows.
MAX_SIGNAL_TO_NOISE = 1e5
PICKING_FACTOR = 2.0  # On the variance of the model's part.
PICKING_DEVIATIONS = 0.5  # Of what is added, by which a picked prediction is expected to flatter itself.


@dataclass(frozen=True, eq=False, kw_only=True)
class Doubt:
    """A Gaussian process, as far as its variance needs it."""

    columns: np.ndarray
    scales: np.ndarray
    rows: np.ndarray  # Training rows, in those columns and on those scales.
    whitening: np.ndarray  # The inverse of the Cholesky factor of their covariance. The noise's variance is 1.
    amplitude: float
    usual: float  # The model's part at a held-out row.
    noise_variance: float

    def extremes(self, forecast: Forecast, matrix: np.ndarray) -> tuple[Forecast, Forecast]:
        """Wider forecasts: one moved down, by which to judge a lower limit, and one moved up, for an upper limit."""
        # Where errors are small, as near zero for a quantity that spans decades, so is the doubt.
        variance = self.variance(matrix) * np.minimum(forecast.difficulty, 1) ** 2
        unknown = forecast.added_variance
        wider = replace(forecast, added_variance=variance if unknown is None else variance + unknown)
        shift = PICKING_DEVIATIONS * np.sqrt(variance)
        lowest, highest = (forecast.bounds.clip(forecast.prediction + move) for move in (-shift, shift))
        return replace(wider, prediction=lowest), replace(wider, prediction=highest)

    def variance(self, matrix: np.ndarray) -> np.ndarray:
        """What to add for each row of the model's matrix, in the target's units, squared."""
        covariances = self.amplitude * _correlations(matrix[:, self.columns] * self.scales, self.rows)
        own = self.amplitude - np.square(covariances @ self.whitening.T).sum(axis=1)
        return self.noise_variance * np.maximum(PICKING_FACTOR * own - self.usual, 0)


def doubt_of(bundle: Bundle, error: float) -> Doubt:
    """From the rows that the model's domain keeps, and its usual `error`."""
    neighbours = bundle.domain.region.neighbours
    matrix = neighbours.matrix[:MAX_ROWS]
    values = bundle.predictor(matrix) / error
    values -= values.mean()
    effects = _effects(bundle, matrix)
    strongest = np.argsort(-effects, kind="stable")[:MAX_COLUMNS]
    columns = strongest[effects[strongest] >= MIN_EFFECT_SHARE * effects.max()]
    unit_scales = np.sqrt(effects[columns] / effects.max() if effects.max() else 1) / neighbours.spread[columns]
    rows_each = max(1, len(bundle.trained_on) / len(matrix))  # Each kept row stands for so many.

    fits = []
    for length in LENGTHS:
        rows = matrix[:, columns] * unit_scales / length
        correlations = _correlations(rows, rows)
        for multiple in AMPLITUDES:
            amplitude = min(multiple * max(values.var(), 1), MAX_SIGNAL_TO_NOISE)
            factor = np.linalg.cholesky(amplitude * correlations + np.eye(len(rows)) / rows_each)
            whitening = solve_triangular(factor, np.eye(len(rows)), lower=True)
            # The deviance that results of the model's values plus noise would have, on average.
            misfit = np.square(whitening @ values).sum() + np.square(whitening).sum() / rows_each
            fits.append((misfit + 2 * np.log(factor.diagonal()).sum(), length, amplitude, whitening))
    _, length, amplitude, whitening = min(fits, key=lambda fit: fit[0])
    usual = float(np.median(1 / np.square(whitening).sum(axis=0)) - 1 / rows_each)
    return Doubt(
        columns=columns,
        scales=unit_scales / length,
        rows=matrix[:, columns] * unit_scales / length,
        whitening=whitening,
        amplitude=amplitude,
        usual=usual,
        noise_variance=error**2 / (1 + usual),
    )


def _effects(bundle: Bundle, matrix: np.ndarray) -> np.ndarray:
    """For each column, the root mean square change in the prediction when its cells are taken from other rows."""
    n_columns = matrix.shape[1]
    sample = matrix[: int(np.clip(PROBED_CELLS // n_columns, *PROBED_ROWS_RANGE))]
    probes = np.where(np.eye(n_columns, dtype=bool)[:, None], np.roll(sample, 1, axis=0), sample)
    changes = bundle.predictor(probes.reshape(-1, n_columns)).reshape(n_columns, -1) - bundle.predictor(sample)
    return np.sqrt(np.square(changes).mean(axis=1))


def _correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.exp(-cdist(first, second, "sqeuclidean") / 2)
