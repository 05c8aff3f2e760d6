"""A second opinion on a defect's risk, as separate causes of which any one spoils a batch (a noisy OR).

A model that adds its inputs' effects lets one good input make up for a bad one, and a search for low risk finds just
those places. Here P(pass) = (1 − base) · Π_k (1 − harm · σ(slopes_k · z + offset_k)), with few slopes that are not zero.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from millsight.portable import Portable
from millsight.uncertainty.region import standardise

MAX_CAUSES = 6
MAX_STEPS = 14
TRIED_MOVES = 3  # Of each kind, in each step.
TERM_NATS = 1.5  # What a slope must add to the log-likelihood, beyond the logarithm of the number of columns.
CAUSE_NATS = 1.0  # And a new cause, beyond that.
START_HARMS = (0.35, 0.85)  # Those with which a new cause's threshold is sought.
START_SLOPE = 3.0
# The prior, on the log-odds of the base risk and of the harm, and then on each offset and slope.
PRIOR_MEANS = (-3.0, 2.0)
PRIOR_DEVIATION = 1.5
OFFSET_DEVIATION = 30.0
SLOPE_DEVIATION = 6.0
MAX_ITERATIONS = 20
MAX_HALVINGS = 6
TOLERANCE_NATS = 0.02
MIN_PROBABILITY = 1e-9


@dataclass(frozen=True, eq=False, kw_only=True)
class Causes(Portable, tag="causes"):
    """It reads the model's matrix. `weight` is its share of the risk that advice goes by, and the rest is the model's."""

    columns: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    slopes: np.ndarray  # (columns, causes)
    offsets: np.ndarray
    base: float
    harm: float
    weight: float = 1.0

    def risk(self, matrix: np.ndarray) -> np.ndarray:
        """Each row's probability of the defect."""
        z = standardise(matrix[:, self.columns], centre=self.centre, spread=self.spread)
        onsets = expit(z @ self.slopes + self.offsets)
        return 1 - (1 - self.base) * np.prod(1 - self.harm * onsets, axis=1)

    def mixed(self, own_risk: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """With the model's own risk."""
        return self.weight * self.risk(matrix) + (1 - self.weight) * own_risk


class _Fit(NamedTuple):
    terms: tuple[tuple[int, int], ...]  # Each slope's cause and column. Column −1 is the offset.
    parameters: np.ndarray  # The log-odds of the base risk and of the harm, then one for each term.
    loss: float  # The negative log-posterior.


def learn_causes(matrix: np.ndarray, is_defect: np.ndarray) -> Causes:
    """Add a cause, or an input to a cause, or drop an input, for as long as the rows bear it out."""
    centre = matrix.mean(axis=0)
    spread = np.where(np.ptp(matrix, axis=0) > 0, matrix.std(axis=0), 1.0)
    learner = _Learner(standardise(matrix, centre=centre, spread=spread).astype(float), is_defect)
    fit = learner.run()
    weights = _weights(fit.terms, fit.parameters, n_columns=matrix.shape[1])
    columns = np.flatnonzero(weights[:-1].any(axis=1))
    base, harm = expit(fit.parameters[:2])
    return Causes(
        columns=columns,
        centre=centre[columns],
        spread=spread[columns],
        slopes=weights[columns],
        offsets=weights[-1],
        base=float(base),
        harm=float(harm),
    )


class _Learner:
    def __init__(self, z: np.ndarray, is_defect: np.ndarray) -> None:
        self.z = np.column_stack([z, np.ones(len(z))])
        self.is_defect = is_defect
        self.n_columns = z.shape[1]
        self.order = np.argsort(z, axis=0, kind="stable")
        self.ordered = np.take_along_axis(z, self.order, axis=0)

    def run(self) -> _Fit:
        best = self._fitted((), np.array(PRIOR_MEANS))
        for _ in range(MAX_STEPS):
            starts = [*self._with_new_cause(best), *self._with_new_input(best)]
            challenger = min((self._fitted(*start) for start in starts), key=self._score, default=best)
            if self._score(challenger) >= self._score(best):
                break
            best = challenger
        for _ in range(MAX_STEPS):
            challenger = min((self._fitted(*start) for start in _with_fewer(best)), key=self._score, default=best)
            if self._score(challenger) >= self._score(best):
                break
            best = challenger
        return best

    def _score(self, fit: _Fit) -> float:
        term_nats = TERM_NATS + np.log(self.n_columns)
        return fit.loss + sum(CAUSE_NATS if column < 0 else term_nats for _, column in fit.terms)

    def _with_new_cause(self, fit: _Fit) -> Iterator[tuple[tuple[tuple[int, int], ...], np.ndarray]]:
        """The steps in one column that would explain most, as starts for a fit."""
        cause = _n_causes(fit.terms)
        if cause == MAX_CAUSES:
            return
        passing, _ = self._passing(fit.terms, fit.parameters)
        gains = []
        for harm in START_HARMS:
            by_row = self._log_likelihoods(passing * (1 - harm)) - self._log_likelihoods(passing)
            below = by_row[self.order].cumsum(axis=0)[:-1]
            gains.append([below, by_row.sum() - below])
        by_cut = np.where(np.diff(self.ordered, axis=0) > 0, np.max(gains, axis=0), -np.inf)  # (sides, cuts, columns)
        best = by_cut.max(axis=1)
        for position in np.argsort(-best, axis=None, kind="stable")[:TRIED_MOVES]:
            side, column = np.unravel_index(position, best.shape)
            cut = by_cut[side, :, column].argmax()
            slope = START_SLOPE if side else -START_SLOPE
            offset = -slope * self.ordered[cut : cut + 2, column].mean()
            yield (*fit.terms, (cause, -1), (cause, int(column))), np.r_[fit.parameters, offset, slope]

    def _with_new_input(self, fit: _Fit) -> Iterator[tuple[tuple[tuple[int, int], ...], np.ndarray]]:
        """The inputs that a score test would add to a cause first."""
        passing, onsets = self._passing(fit.terms, fit.parameters)
        by_cause = self._slopes_by_cause(onsets, fit.parameters)
        residuals, information = self._residuals_and_information(passing)
        statistics = np.square(self.z.T @ (residuals[:, None] * by_cause))
        statistics /= np.square(self.z.T) @ (information[:, None] * np.square(by_cause)) + SLOPE_DEVIATION**-2
        for cause, column in fit.terms:
            statistics[column, cause] = 0
        for position in np.argsort(-statistics, axis=None, kind="stable")[:TRIED_MOVES]:
            column, cause = np.unravel_index(position, statistics.shape)
            if statistics[column, cause] > 0:
                yield (*fit.terms, (int(cause), int(column))), np.r_[fit.parameters, 0.0]

    def _fitted(self, terms: tuple[tuple[int, int], ...], start: np.ndarray) -> _Fit:
        """Fisher scoring, with halved steps where a whole one is worse."""
        causes, columns = np.array(terms, dtype=int).reshape(-1, 2).T
        means = np.r_[PRIOR_MEANS, np.zeros(len(terms))]
        deviations = np.r_[PRIOR_DEVIATION, PRIOR_DEVIATION, np.where(columns < 0, OFFSET_DEVIATION, SLOPE_DEVIATION)]

        def fit_at(parameters: np.ndarray) -> _Fit:
            log_likelihood = self._log_likelihoods(self._passing(terms, parameters)[0]).sum()
            return _Fit(terms, parameters, np.square((parameters - means) / deviations).sum() / 2 - log_likelihood)

        fit = fit_at(start)
        for _ in range(MAX_ITERATIONS):
            passing, onsets = self._passing(terms, fit.parameters)
            base, harm = expit(fit.parameters[:2])
            by_harm = -(harm * (1 - harm) * onsets / (1 - harm * onsets)).sum(axis=1)
            by_term = self._slopes_by_cause(onsets, fit.parameters)[:, causes] * self.z[:, columns]
            slopes = np.column_stack([np.full(len(passing), -base), by_harm, by_term])
            residuals, information = self._residuals_and_information(passing)
            gradient = residuals @ slopes - (fit.parameters - means) / deviations**2
            step = np.linalg.solve((slopes.T * information) @ slopes + np.diag(deviations**-2), gradient)
            trials = (fit_at(fit.parameters + step / 2**halvings) for halvings in range(MAX_HALVINGS))
            better = next((trial for trial in trials if trial.loss < fit.loss), fit)
            if better.loss > fit.loss - TOLERANCE_NATS:
                return better
            fit = better
        return fit

    def _passing(self, terms: tuple[tuple[int, int], ...], parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's probability of passing, and how far each cause has set in."""
        base, harm = expit(parameters[:2])
        sums = np.zeros((len(self.z), _n_causes(terms)))
        for (cause, column), parameter in zip(terms, parameters[2:], strict=True):
            sums[:, cause] += parameter * self.z[:, column]
        onsets = expit(sums)
        return ((1 - base) * np.prod(1 - harm * onsets, axis=1)).clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY), onsets

    def _slopes_by_cause(self, onsets: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """Of the logarithm of the probability of passing, against each cause's sum."""
        harm = expit(parameters[1])
        return -harm * onsets * (1 - onsets) / (1 - harm * onsets)

    def _residuals_and_information(self, passing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log-likelihood's slope and expected curvature, against the logarithm of the probability of passing."""
        odds = passing / (1 - passing)
        return np.where(self.is_defect, -odds, 1.0), odds

    def _log_likelihoods(self, passing: np.ndarray) -> np.ndarray:
        return np.log(np.where(self.is_defect, 1 - passing, passing))


def _with_fewer(fit: _Fit) -> Iterator[tuple[tuple[tuple[int, int], ...], np.ndarray]]:
    """Without one slope; or, if it is its cause's only one, without that cause."""
    causes, columns = np.array(fit.terms, dtype=int).reshape(-1, 2).T
    for term in np.flatnonzero(columns >= 0):
        is_own = causes == causes[term]
        is_kept = ~is_own if is_own.sum() == 2 else np.arange(len(causes)) != term
        _, renumbered = np.unique(causes[is_kept], return_inverse=True)
        terms = tuple(zip(renumbered.tolist(), columns[is_kept].tolist(), strict=True))
        yield terms, fit.parameters[np.r_[True, True, is_kept]]


def _n_causes(terms: tuple[tuple[int, int], ...]) -> int:
    return sum(column < 0 for _, column in terms)


def _weights(terms: tuple[tuple[int, int], ...], parameters: np.ndarray, *, n_columns: int) -> np.ndarray:
    """(columns + 1, causes), with the offsets last."""
    weights = np.zeros((n_columns + 1, _n_causes(terms)))
    for (cause, column), parameter in zip(terms, parameters[2:], strict=True):
        weights[column, cause] = parameter
    return weights
