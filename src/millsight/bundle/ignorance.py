"""How much less sure a prediction is for a blank, or for a category that training saw seldom or never."""

from dataclasses import dataclass, replace

import numpy as np

from millsight.bundle.predictor import Predictor
from millsight.portable import Portable
from millsight.preparation.encoder import UNSEEN, Encoder
from millsight.sampling import sample_rows

BLANK, NEW_LEVEL, RARE_LEVEL = range(3)
USUAL_FACTORS = np.array([1.3, 2.5, 1.0])  # On each kind's variance, as models understate effects.
MAX_FACTORS = np.array([4.0, np.inf, np.inf])  # Blank rows that are worse still are of a noisier kind.
UNTESTED_BLANK_FACTORS = (1.3, 2.5)
FACTOR_STEPS = 2.0 ** np.arange(-6, 6.5, 0.5)
FACTOR_SPREAD = 1.0  # Of the prior on a factor's logarithm.
RARITY_POWER = 1.5  # A level's share of the unknown variance falls with its training rows to this power.
COMMON_LEVEL_ROWS = 7  # From here a level is not rare, and has its own errors to go by.
PROBED_CELLS = 6000
PROBED_ROWS = (20, 150)
OFTEN_BLANK_ROWS = 10


@dataclass(frozen=True, eq=False)
class Ignorance(Portable, tag="ignorance"):
    """`effects` holds, for some training rows, how far the prediction moves when each input is withheld."""

    effects: np.ndarray  # (rows, inputs)
    factors: np.ndarray  # One for each kind of unknown cell.

    def variance(self, encoder: Encoder, codes: np.ndarray) -> np.ndarray | None:
        """What unknown cells add to each row's variance, or None where no cell can be unknown."""
        if not encoder.categorical.any() and np.isfinite(codes.sum()):
            return None
        return self.by_kind(encoder, codes) @ self.factors

    def by_kind(self, encoder: Encoder, codes: np.ndarray) -> np.ndarray:
        """(rows, kinds), before the factors."""
        variances = np.zeros((len(codes), len(USUAL_FACTORS)))
        blank = _unsettled_blanks(encoder, codes)
        rows = np.flatnonzero(blank.any(axis=1))
        variances[rows, BLANK] = np.square(blank[rows] @ self.effects.T).mean(axis=1)
        assert encoder.level_rows is not None
        for j in np.flatnonzero(encoder.categorical):
            learned = np.r_[encoder.level_rows[j][: encoder.widths[j]], 0]  # type: ignore[index]
            behind = learned[np.minimum(codes[:, j].astype(int), encoder.widths[j])]
            between_levels = np.square(self.effects[:, j]).mean()
            rarity = np.maximum((1 + behind) ** -RARITY_POWER - (1 + COMMON_LEVEL_ROWS) ** -RARITY_POWER, 0)
            variances[:, NEW_LEVEL] += np.where(behind == 0, between_levels, 0)
            variances[:, RARE_LEVEL] += np.where(behind > 0, between_levels * rarity, 0)
        return variances

    def calibrated(self, factors: np.ndarray, encoder: Encoder, training_codes: np.ndarray) -> "Ignorance":
        """With factors from held-out errors. An extreme one for blanks holds only for the columns that had many."""
        untested = ~encoder.categorical & (np.isnan(training_codes).sum(axis=0) < OFTEN_BLANK_ROWS)
        boost = np.sqrt(np.clip(factors[BLANK], *UNTESTED_BLANK_FACTORS) / factors[BLANK])
        return Ignorance(self.effects * np.where(untested, boost, 1.0), factors)


def learn_ignorance(predictor: Predictor, codes: np.ndarray, needed: np.ndarray) -> Ignorance:
    """Withhold each of the `needed` inputs in turn from some training rows. The others are given no effect."""
    encoder = predictor.encoder
    columns = np.flatnonzero(needed)
    count = int(np.clip(PROBED_CELLS // codes.shape[1], *PROBED_ROWS))
    sample = codes[sample_rows(len(codes), count)]
    effects = np.zeros(sample.shape)
    if len(columns):
        plain = replace(encoder, mixtures=())  # A total would give the withheld part away.
        whole = encoder.expand(sample)
        withheld = plain.expand(np.where(encoder.categorical, UNSEEN, np.nan)[None])
        is_withheld = encoder.input_of_column == columns[:, None, None]
        predicted = predictor(np.where(is_withheld, withheld, whole).reshape(-1, whole.shape[1]))
        effects[:, columns] = (predictor(whole) - predicted.reshape(len(columns), -1)).T
    known_share = np.maximum(np.isfinite(sample).mean(axis=0), 1 / len(sample))
    return Ignorance(effects / np.sqrt(known_share), USUAL_FACTORS)


def fit_factors(errors: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The most probable factors on `by_kind`'s variances, and the errors less the share that those account for."""
    if not variances.any() or not errors.any():
        return USUAL_FACTORS, errors
    factors = USUAL_FACTORS.copy()
    squares = np.square(errors)
    base = squares.mean()
    for _ in range(3):
        bases = base * FACTOR_STEPS[FACTOR_STEPS <= 4]
        base = bases[_deviance(squares, bases[:, None] + variances @ factors).argmin()]
        for kind in np.flatnonzero(variances.any(axis=0)):
            trials = np.where(np.arange(len(factors)) == kind, USUAL_FACTORS * FACTOR_STEPS[:, None], factors)
            prior = np.square(np.log(FACTOR_STEPS) / FACTOR_SPREAD)
            prior[trials[:, kind] > MAX_FACTORS[kind]] = np.inf
            factors = trials[(_deviance(squares, base + trials @ variances.T) + prior).argmin()]
    return factors, errors * np.sqrt(base / (base + variances @ factors))


def _deviance(squares: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Of Student's t with eight degrees of freedom, so that one wild row decides nothing."""
    return np.sum(np.log(variances) + 9 * np.log1p(squares / variances / 6), axis=1)


def _unsettled_blanks(encoder: Encoder, codes: np.ndarray) -> np.ndarray:
    """Blank numbers, but for a mixture's only blank part, which its total settles."""
    blank = ~np.isfinite(codes)
    for mixture in encoder.mixtures:
        settled = blank[:, mixture.parts].sum(axis=1) == 1
        blank[np.ix_(settled, mixture.parts)] = False
    return blank
