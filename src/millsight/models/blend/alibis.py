"""Reasons to believe a target that lies far from its peers': the row's inputs account for it."""

from dataclasses import dataclass
from math import comb

import numpy as np
import pandas as pd

from millsight.models.blend.sample import Sample
from millsight.models.trees.random_trees import learn_forest

N_FOLDS = 3
FORESEEN_SHARE = 0.25  # Of a departure, by trees.
ALIKE_RATIO = 2.0  # Two departures are alike if neither is more than this many times the other.
MAX_LAW_ROWS = 2000
LAW_PENALTIES = np.logspace(-3, 3, 7)
MAX_LONE_DEPARTURE_IN_RANGES = 5.0  # Of the other targets.
CORNER_ALPHA = 0.05
MIN_SHARE_OF_CORNER = 0.5


@dataclass(frozen=True, eq=False)
class Suspects:
    """Rows whose target is far from their peers'."""

    sample: Sample
    rows: np.ndarray  # Their positions, in the order of their targets, so that alike ones go to different folds.
    usual: np.ndarray  # For each, its peers' median target.

    def have_alibis(self) -> np.ndarray:
        """For each, whether there is any reason to believe it."""
        return self._foreseen_by_trees() | self._follow_a_law() | self._alone_in_a_category() | self._fill_a_corner()

    @property
    def _departures(self) -> np.ndarray:
        return self.sample.y[self.rows] - self.usual

    @property
    def _others(self) -> Sample:
        return self.sample.take(np.delete(np.arange(len(self.sample.y)), self.rows))

    def _foreseen_by_trees(self) -> np.ndarray:
        """As where a rare product, or a repeat of the same trial, gave such a result too."""
        sample = self.sample
        standard = np.empty(len(self.rows))
        for fold in range(min(N_FOLDS, len(self.rows))):
            held_out = self.rows[fold::N_FOLDS]
            [forest] = learn_forest(sample.take(np.delete(np.arange(len(sample.y)), held_out)))
            standard[fold::N_FOLDS] = forest(sample.X[held_out])[:, 0]
        foreseen = standard * sample.y.std() + sample.y.mean()
        return (foreseen - self.usual) / self._departures >= FORESEEN_SHARE

    def _follow_a_law(self) -> np.ndarray:
        """A sum of the inputs, or a product of their powers, reaches an extreme row, which trees cannot."""
        others = self._others.take(self._others.draw(MAX_LAW_ROWS))
        X = np.vstack([others.X, self.sample.X[self.rows]])
        forecasts = [_linear_forecast(X, others.y)]
        if others.y.min() > 0:
            logarithms = np.log(X, out=X.copy(), where=X.min(axis=0) > 0)
            with np.errstate(over="ignore"):
                forecasts.append(np.exp(_linear_forecast(logarithms, np.log(others.y))))
        return np.any(_are_alike(np.array(forecasts) - self.usual, self._departures), axis=0)

    def _alone_in_a_category(self) -> np.ndarray:
        """No other row can vouch for the only run of a product, so it is believed within reason."""
        others = self._others
        is_constant = np.ptp(others.X, axis=0) == 0
        is_apart = self.sample.X[self.rows][:, is_constant] != others.X[0, is_constant]
        return is_apart.any(axis=1) & (np.abs(self._departures) <= MAX_LONE_DEPARTURE_IN_RANGES * np.ptp(others.y))

    def _fill_a_corner(self) -> np.ndarray:
        """Slips fall anywhere, so alike results that share the extremes of two inputs are a regime of the process."""
        X = self.sample.X
        if X.shape[1] < 2:
            return np.zeros(len(self.rows), dtype=bool)
        depths = np.stack([pd.DataFrame(signed).rank(method="max") for signed in (X, -X)]) / len(X)
        departures = self._departures
        return np.array([_is_corner(depths, self.rows[_are_alike(departures, own)]) for own in departures])


def _are_alike(departures: np.ndarray, reference: np.ndarray | float) -> np.ndarray:
    ratios = departures / reference
    return (ratios >= 1 / ALIKE_RATIO) & (ratios <= ALIKE_RATIO)


def _linear_forecast(X: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For the rows after those whose target is known."""
    from sklearn.linear_model import RidgeCV  # It takes half a second to load, and most tables have no suspect.

    seen = X[: len(known)]
    spreads = np.where(np.ptp(seen, axis=0) > 0, seen.std(axis=0), np.inf)
    standard = (X - seen.mean(axis=0)) / spreads
    return RidgeCV(LAW_PENALTIES).fit(standard[: len(known)], known).predict(standard[len(known) :])


def _is_corner(depths: np.ndarray, rows: np.ndarray) -> bool:
    """Whether these rows make up much of a corner that is too small for chance.

    `depths`, of shape (2 ends, rows, columns), holds the share of the rows that are at least as near each end.
    """
    if len(rows) < 2:
        return False
    reaches = depths[:, rows].max(axis=1)
    columns = np.argsort(reaches.min(axis=0), kind="stable")[:2]
    ends = reaches[:, columns].argmin(axis=0)
    sides = reaches[ends, columns]
    n_inside = (depths[ends, :, columns] <= sides[:, None]).all(axis=0).sum()
    log_product = len(rows) * np.log(sides).sum()
    chance_in_one = np.exp(log_product) * (1 - log_product)  # That two uniform numbers have so small a product.
    n_corners = 4 * comb(depths.shape[2], 2)
    return bool(n_corners * chance_in_one < CORNER_ALPHA and len(rows) >= MIN_SHARE_OF_CORNER * n_inside)
