"""The covariance of many Gaussian processes at once, and the slope of their likelihoods. The first axis is the process.

Each is a constant, a response surface, a smooth part (Matérn 5/2), a rough part (exponential) and noise.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from millsight.advise.next_runs.axes import Points
from millsight.advise.next_runs.scale import bent

Parameters = Mapping[str, np.ndarray]  # Each block is (processes, size), and zero at the prior's centre.

# The centre of the prior, for standard scores.
USUAL_LENGTH = 0.55  # Times the root of the number of factors, in ranges.
USUAL_VARIANCES = np.array([1.0, 0.08, 0.02])  # Of the smooth part, the rough part and the noise.
CONSTANT_VARIANCE = 0.5

# Its standard deviations. Lengths and variances are on a log scale, and the spacing is a logit.
PRIOR_SDS = {
    "all_lengths": 0.5,
    "lengths": 0.8,
    "spacing": 1.5,
    "smooth": 1.0,
    "rough": 1.5,
    "noise": 1.3,
    "all_terms": 1.0,
    "terms": 0.8,
    "bend": 1.0,
}

JITTER = 1e-6
MIN_DISTANCE = 1e-3  # The rough part has no slope at zero.
BEND_PROBE = 1e-3


def block_sizes(points: Points) -> dict[str, int]:
    """How many parameters each block has."""
    n_coordinates = points.plain.shape[1]
    sizes = {"lengths": n_coordinates, "spacing": n_coordinates, "terms": points.terms.shape[1]}
    return dict.fromkeys(PRIOR_SDS, 1) | sizes


class Kernel:
    """The processes that some parameters describe."""

    def __init__(self, parameters: Parameters, n_factors: int) -> None:
        lengths = USUAL_LENGTH * np.sqrt(n_factors) * np.exp(parameters["all_lengths"] + parameters["lengths"])
        smooth, rough, noise = USUAL_VARIANCES
        self.rates = np.sqrt(5) / lengths[:, None]
        self.spacing = expit(parameters["spacing"])[:, None]
        self.smooth = smooth * np.exp(parameters["smooth"])[:, None]
        self.rough = rough * np.exp(parameters["rough"])[:, None]
        self.noise = noise * np.exp(parameters["noise"])[:, None]
        self.term_variances = np.exp(parameters["all_terms"] + parameters["terms"])[:, None]
        self.bends = parameters["bend"]

    def between(self, rows: Points, columns: Points) -> np.ndarray:
        """The covariance of the true scores."""
        distances = _distances(self._stretched(rows), self._stretched(columns))
        return self._covariance(distances, np.exp(-distances), rows, columns)

    def variance(self, points: Points) -> np.ndarray:
        """Of the true scores, as (processes, 1, points)."""
        return self.smooth + self.rough + CONSTANT_VARIANCE + self.term_variances @ (points.terms**2).T

    def noise_among(self, n_rows: int) -> np.ndarray:
        """What measuring adds to the covariance."""
        return (self.noise + JITTER) * np.eye(n_rows)

    def slopes(self, points: Points, shares: np.ndarray) -> dict[str, np.ndarray]:
        """The gradient of each process's log likelihood of these `evened` results, by block."""
        stretched = self._stretched(points)
        distances = _distances(stretched, stretched)
        decay = np.exp(-distances)
        precision = np.linalg.inv(self._covariance(distances, decay, points, points) + self.noise_among(len(shares)))
        scores, log_jacobian = bent(shares, self.bends)
        weights = precision @ scores[:, :, None]
        by_covariance = (weights * weights.mT - precision) / 2  # Rasmussen and Williams, equation 5.9.

        decayed = by_covariance * decay
        pull = decayed * (self.smooth / 3 * (1 + distances) + self.rough / np.maximum(distances, MIN_DISTANCE))
        by_stretched = 2 * (pull @ stretched - pull.sum(axis=2, keepdims=True) * stretched)
        by_lengths = -(by_stretched * stretched).sum(axis=1)
        spacing_effect = (points.spaced - points.plain) * (self.rates * self.spacing * (1 - self.spacing))
        by_terms = ((by_covariance @ points.terms) * points.terms).sum(axis=1) * self.term_variances[:, 0]
        probed_scores, probed_log_jacobian = bent(shares, self.bends + BEND_PROBE)
        bend_effect = probed_log_jacobian - log_jacobian - np.vecdot(probed_scores - scores, weights[:, :, 0])
        matern = 1 + distances * (1 + distances / 3)
        return {
            "all_lengths": by_lengths.sum(axis=1, keepdims=True),
            "lengths": by_lengths,
            "spacing": (by_stretched * spacing_effect).sum(axis=1),
            "smooth": self.smooth[:, 0] * (decayed * matern).sum(axis=(1, 2))[:, None],
            "rough": self.rough[:, 0] * decayed.sum(axis=(1, 2))[:, None],
            "noise": self.noise[:, 0] * np.linalg.trace(by_covariance)[:, None],
            "all_terms": by_terms.sum(axis=1, keepdims=True),
            "terms": by_terms,
            "bend": bend_effect[:, None] / BEND_PROBE,
        }

    def _stretched(self, points: Points) -> np.ndarray:
        return (points.plain + self.spacing * (points.spaced - points.plain)) * self.rates

    def _covariance(self, distances: np.ndarray, decay: np.ndarray, rows: Points, columns: Points) -> np.ndarray:
        covariance = distances * (self.smooth / 3)  # In place from here on, as this is most of a search's time.
        covariance += self.smooth
        covariance *= distances
        covariance += self.smooth + self.rough
        covariance *= decay
        covariance += (rows.terms * self.term_variances) @ columns.terms.T
        covariance += CONSTANT_VARIANCE
        return covariance


def _distances(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    squares = (-2 * rows) @ columns.mT
    squares += np.vecdot(rows, rows)[:, :, None]
    squares += np.vecdot(columns, columns)[:, None]
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
