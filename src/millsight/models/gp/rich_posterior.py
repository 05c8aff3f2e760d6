"""The posterior of the rich process's parameters, input maps included, and its gradient."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from millsight.forms.pair_loops import fill_nearly_additive
from millsight.forms.rich_kernels import TILT_REACH_SD, rising_columns, within_reach
from millsight.models.blend.sample import Sample
from millsight.models.gp import triangles
from millsight.models.gp.covariance import JITTER, MEAN_LOG_LENGTH_SD, pairs_in_a_group
from millsight.models.gp.rich import RichCovariance

# Normal priors, for standardised inputs and targets.
MAP_LOGITS = np.array([1.0, 0.0, 0.0, 0.0])  # A column's own values are the likeliest of its maps.
MAP_LOGIT_SD = 0.5
LOG_LENGTH_SD = 1.0  # Of one kernel's log length scales, around their own mean.
SMOOTH_LENGTH = 2.8  # Times the root of the number of columns, so that two typical rows are well correlated.
ROUGH_LENGTH = 2.5
SHARE_LOGIT = 0.5
SHARE_LOGIT_SD = 1.5
ROTATION_SD = 0.3
TREND_TILT_SD = 0.5  # Of the log amplitude and the log noise, for each standard deviation of the target's trend.
TILT_SD = 0.15  # Of what single columns add to the log amplitude, all together.
NOISE_SLOPE_SD = 0.7
VARIANCES = np.array([1.0, 0.4, 0.1, 0.1, 0.03])  # Smooth, rough, linear, noise, and noise shared by a group.
LOG_VARIANCE_SDS = np.array([3.0, 3.0, 4.0, 4.0, 2.0])

# The descent's steps are of one size in every parameter's unit. These have far to go, as a quiet table's noise does.
LOG_VARIANCE_UNIT = 2.5
SHARE_LOGIT_UNIT = 2.0
ROTATION_UNIT = 0.22

MAX_TREND_LOG_AMPLITUDE = 3.5  # In the farthest corner of the inputs, which no row may have visited.


class Parameters(NamedTuple):
    """Each parameter's departure from its prior mean; or anything else that has one number for each."""

    map_logits: np.ndarray  # (maps, columns)
    log_lengths: np.ndarray  # (2, columns): of the smooth and the rough kernel.
    share_logits: np.ndarray
    rotation: np.ndarray  # (columns, columns), or empty.
    trend_tilts: np.ndarray  # Of the amplitude and of the noise.
    tilts: np.ndarray
    noise_slopes: np.ndarray
    log_variances: np.ndarray

    def flat(self) -> np.ndarray:
        """All of them in one vector."""
        return np.concatenate(self, axis=None)


class RichPosterior:
    """Over points whose coordinates are the parameters in `units`. The prior's mode is the origin.

    `maps` has the shape (maps, rows, columns). `trend` is the direction in which the target grows, as `trend_of` gives.
    `looseness` widens the priors of the maps and the tilts.
    """

    def __init__(
        self, maps: np.ndarray, sample: Sample, *, trend: np.ndarray, rotates: bool, looseness: float = 1.0
    ) -> None:
        n_maps, n_rows, n_columns = maps.shape
        self.maps = maps
        self.Y = sample.Y
        self.trend = trend
        self.map_logit_sd = looseness * MAP_LOGIT_SD
        self._matrices = np.zeros((3, n_rows, n_rows))  # Reused, since fresh memory would take a third of the time.
        self.max_trend_tilt = MAX_TREND_LOG_AMPLITUDE / max(TILT_REACH_SD * np.abs(trend).sum(), 1.0)
        self.group_pairs = pairs_in_a_group(sample.groups)
        self.usual_lengths = np.array([[SMOOTH_LENGTH], [ROUGH_LENGTH]]) * np.sqrt(n_columns)

        self.units = Parameters(
            map_logits=np.ones((n_maps, n_columns)),
            log_lengths=np.ones((2, n_columns)),
            share_logits=np.full(n_columns, SHARE_LOGIT_UNIT),
            rotation=np.full((n_columns, n_columns) if rotates else 0, ROTATION_UNIT),
            trend_tilts=np.full(2, TREND_TILT_SD),
            tilts=np.full(n_columns, looseness * TILT_SD / np.sqrt(n_columns)),
            noise_slopes=np.full(n_columns, NOISE_SLOPE_SD / np.sqrt(n_columns)),
            log_variances=np.full(len(VARIANCES), LOG_VARIANCE_UNIT),
        )
        self._flat_units = self.units.flat()
        self._stops = np.cumsum([unit.size for unit in self.units]).tolist()
        self.origin = np.zeros(self._stops[-1])

    def decode(self, point: np.ndarray) -> tuple[np.ndarray, RichCovariance]:
        """The share of each map in each column, and the covariance of the mapped rows."""
        p = self._split(point * self._flat_units)
        odds = np.exp(p.map_logits + MAP_LOGITS[:, None])
        smooth_rates, rough_rates = np.exp(-p.log_lengths) / self.usual_lengths
        smooth, rough, linear, noise, shared = VARIANCES * np.exp(p.log_variances)
        amplitude_tilt = self.max_trend_tilt * np.tanh(p.trend_tilts[0] / self.max_trend_tilt)
        return odds / odds.sum(axis=0), RichCovariance(
            smooth=smooth,
            smooth_rates=smooth_rates,
            rotation=np.eye(len(p.rotation)) + p.rotation if p.rotation.size else None,
            rough=rough,
            rough_rates=rough_rates,
            shares=expit(p.share_logits + SHARE_LOGIT),
            tilts=p.tilts + amplitude_tilt * self.trend,
            linear=linear / len(p.tilts),
            noise=noise,
            noise_slopes=p.noise_slopes + p.trend_tilts[1] * self.trend,
            shared=shared,
        )

    def gradient(self, point: np.ndarray) -> np.ndarray | None:
        """Of the negative log posterior. None where rounding has outweighed the noise."""
        by_likelihood = self.likelihood_gradient(point)
        return None if by_likelihood is None else by_likelihood + self._prior_gradient(point)

    def likelihood_gradient(self, point: np.ndarray) -> np.ndarray | None:
        """Of the negative log marginal likelihood (Rasmussen and Williams 2006, 5.9)."""
        mixture, c = self.decode(point)
        X = np.einsum("mj,mij->ij", mixture, self.maps)
        amplitudes = c.amplitudes(X)
        along_axes = c.along_axes(X)
        rising = rising_columns(X * c.rough_rates)
        row_noise = c.row_noise(X)
        firsts, seconds = self.group_pairs
        shared = c.shared * amplitudes[firsts] * amplitudes[seconds]

        total, smooth, rough = self._matrices
        np.matmul(c.linear * X, X.T, out=total)
        total += 1
        triangles.fill_rbf(along_axes, smooth)
        triangles.scale_and_add(smooth, np.sqrt(c.smooth) * amplitudes, total)
        fill_nearly_additive(rising, rising, c.shares, rough, lower=True)
        triangles.scale_and_add(rough, np.sqrt(c.rough) * amplitudes, total)
        total.flat[:: len(X) + 1] += row_noise
        total[firsts, seconds] += shared
        fit = triangles.marginal_fit(total, self.Y)
        if fit is None:
            return None
        _, weights = fit

        # Each `by_` is a derivative: by a logarithm for variances and amplitudes.
        by_smooth = triangles.weigh(smooth, weights)
        by_rough = triangles.weigh(rough, weights)
        by_noise = weights.diagonal() * (row_noise - JITTER) / 2
        by_shared = weights[firsts, seconds] * shared / (1 + (firsts == seconds))
        by_group = np.bincount(firsts, by_shared, len(X)) + np.bincount(seconds, by_shared, len(X))
        by_amplitude = by_smooth + by_rough + 2 * by_noise + by_group
        by_linear_cell = c.linear * triangles.times(weights, X)
        by_axis = 2 * (triangles.times(smooth, along_axes) - by_smooth[:, None] * along_axes)
        by_smooth_cell = c.smooth_rates * (by_axis if c.rotation is None else by_axis @ c.rotation.T)
        by_scaled, by_share = triangles.nearly_additive_gradients(
            rising.astype(np.float32), c.shares.astype(np.float32), rough
        )
        by_rough_cell = c.rough_rates * by_scaled.T

        reached = within_reach(X)
        by_reached_cell = np.outer(by_amplitude, c.tilts) + np.outer(by_noise, c.noise_slopes)
        by_cell = by_linear_cell + by_smooth_cell + by_rough_cell + by_reached_cell * (reached == X)
        by_mixture = np.einsum("ij,mij->mj", by_cell, self.maps)
        by_tilt = by_amplitude @ reached
        by_noise_slope = by_noise @ reached
        saturation = np.tanh(self._split(point).trend_tilts[0] * self.units.trend_tilts[0] / self.max_trend_tilt)
        by_kernel_variance = np.array([by_smooth.sum(), by_rough.sum(), np.vdot(by_linear_cell, X)]) / 2
        by_parameter = Parameters(
            map_logits=mixture * (by_mixture - (mixture * by_mixture).sum(axis=0)),
            log_lengths=-np.array([(by_smooth_cell * X).sum(axis=0), (by_rough_cell * X).sum(axis=0)]),
            share_logits=by_share * c.shares * (1 - c.shares),
            rotation=np.empty(0) if c.rotation is None else (X * c.smooth_rates).T @ by_axis,
            trend_tilts=np.array([(1 - saturation**2) * by_tilt @ self.trend, by_noise_slope @ self.trend]),
            tilts=by_tilt,
            noise_slopes=by_noise_slope,
            log_variances=np.array([*by_kernel_variance, by_noise.sum(), by_shared.sum()]),
        )
        return by_parameter.flat() * self._flat_units

    def _prior_gradient(self, point: np.ndarray) -> np.ndarray:
        """The tilts and slopes have their prior's standard deviation as their unit."""
        z = self._split(point)
        means = z.log_lengths.mean(axis=1, keepdims=True)
        by_mean = means / MEAN_LOG_LENGTH_SD**2 / len(z.tilts)
        return z._replace(
            map_logits=z.map_logits / self.map_logit_sd**2,
            log_lengths=(z.log_lengths - means) / LOG_LENGTH_SD**2 + by_mean,
            share_logits=z.share_logits * (SHARE_LOGIT_UNIT / SHARE_LOGIT_SD) ** 2,
            rotation=z.rotation * (ROTATION_UNIT / ROTATION_SD) ** 2,
            log_variances=z.log_variances * (LOG_VARIANCE_UNIT / LOG_VARIANCE_SDS) ** 2,
        ).flat()

    def _split(self, flat: np.ndarray) -> Parameters:
        pieces = zip(self._stops, self.units, strict=True)
        return Parameters(*(flat[stop - unit.size : stop].reshape(unit.shape) for stop, unit in pieces))


def trend_of(ranks: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Slopes on the standardised columns whose sum follows the standardised target, and has a spread of about 1.

    They are a ridge regression's, each less its standard error, so that idle columns count for little.
    """
    n_rows, n_columns = ranks.shape
    slopes = np.linalg.solve(ranks.T @ ranks + (n_columns + n_rows / 20) * np.eye(n_columns), ranks.T @ target)
    error = (target - ranks @ slopes).std() / np.sqrt(n_rows)
    clear = slopes - slopes.clip(-error, error)
    return clear / ((ranks @ clear).std() or 1.0)
