"""How much less sure a prediction is for a blank, or for a category that training saw seldom or never."""

from dataclasses import dataclass, replace

import numpy as np

from millsight.bundle.predictor import Predictor
from millsight.portable import Portable
from millsight.preparation.encoder import UNSEEN, Encoder
from millsight.sampling import sample_rows

BLANK, NEW_LEVEL, RARE_LEVEL = range(3)  # The kinds of unknown cell, as positions in the arrays of factors.
USUAL_FACTORS = np.array([1.3, 2.5, 1.0])  # On each kind's variance, as models understate effects.
MAX_FACTORS = np.array([4.0, np.inf, np.inf])  # Blank rows that are worse still are of a noisier kind.
UNTESTED_BLANK_FACTOR_RANGE = (1.3, 2.5)
OFTEN_BLANK_ROWS = 10

RARITY_POWER = 1.5  # A level's share of the unknown variance falls with its training rows to this power.
COMMON_LEVEL_ROWS = 7  # From here a level is not rare, and has its own errors to go by.

PROBED_CELLS = 6000
PROBED_ROWS_RANGE = (20, 150)

FIT_ROUNDS = 3
MULTIPLES = 2.0 ** np.arange(-6, 6.5, 0.5)  # Those that are tried, of a usual factor or of the base variance.
MAX_BASE_MULTIPLE = 4
LOG_FACTOR_SPREAD = 1.0  # Of the prior on a factor's logarithm.
STUDENT_FREEDOM = 8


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
        """(rows, kinds): the variance that each kind of unknown cell adds, before the factors."""
        variances = np.zeros((len(codes), len(USUAL_FACTORS)))
        is_blank = _unsettled_blanks(encoder, codes)
        rows = np.flatnonzero(is_blank.any(axis=1))
        variances[rows, BLANK] = np.square(is_blank[rows] @ self.effects.T).mean(axis=1)
        for j in np.flatnonzero(encoder.categorical).tolist():
            n_rows = _rows_learned_from(encoder, j, codes[:, j])
            between_levels = np.square(self.effects[:, j]).mean()
            rarity = np.maximum((1 + n_rows) ** -RARITY_POWER - (1 + COMMON_LEVEL_ROWS) ** -RARITY_POWER, 0)
            variances[:, NEW_LEVEL] += np.where(n_rows == 0, between_levels, 0)
            variances[:, RARE_LEVEL] += np.where(n_rows > 0, between_levels * rarity, 0)
        return variances

    def calibrated(self, factors: np.ndarray, encoder: Encoder, training_codes: np.ndarray) -> "Ignorance":
        """With factors from held-out errors. An extreme one for blanks holds only for the columns that had many."""
        n_blanks = np.isnan(training_codes).sum(axis=0)
        is_untested = ~encoder.categorical & (n_blanks < OFTEN_BLANK_ROWS)
        moderate_factor = np.clip(factors[BLANK], *UNTESTED_BLANK_FACTOR_RANGE)
        correction = np.where(is_untested, np.sqrt(moderate_factor / factors[BLANK]), 1.0)
        return Ignorance(self.effects * correction, factors)


def learn_ignorance(predictor: Predictor, codes: np.ndarray, needed: np.ndarray) -> Ignorance:
    """Withhold each of the `needed` inputs in turn from some training rows. The others are given no effect."""
    n_probed = int(np.clip(PROBED_CELLS // codes.shape[1], *PROBED_ROWS_RANGE))
    sample = codes[sample_rows(len(codes), most=n_probed)]
    effects = np.zeros(sample.shape)
    if needed.any():
        inputs = np.flatnonzero(needed)
        effects[:, inputs] = _effects_of_withholding(predictor, sample, inputs)
    # Withholding a cell that is blank already changes nothing, so the other rows count for more.
    known_share = np.maximum(np.isfinite(sample).mean(axis=0), 1 / len(sample))
    return Ignorance(effects / np.sqrt(known_share), USUAL_FACTORS)


def fit_factors(errors: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The most probable factors on `by_kind`'s variances, and the errors less the share that those account for.

    A row's variance is a base, which all rows share, plus its own. The base and each factor are searched in turn.
    """
    if not variances.any() or not errors.any():
        return USUAL_FACTORS, errors
    squares = np.square(errors)
    factors = USUAL_FACTORS
    base = squares.mean()
    for _ in range(FIT_ROUNDS):
        bases = base * MULTIPLES[MULTIPLES <= MAX_BASE_MULTIPLE]
        base = bases[_deviance(squares, bases[:, None] + variances @ factors).argmin()]
        for kind in np.flatnonzero(variances.any(axis=0)):
            trials = np.tile(factors, (len(MULTIPLES), 1))
            trials[:, kind] = USUAL_FACTORS[kind] * MULTIPLES
            prior = np.square(np.log(MULTIPLES) / LOG_FACTOR_SPREAD)
            prior[trials[:, kind] > MAX_FACTORS[kind]] = np.inf
            posterior = _deviance(squares, base + trials @ variances.T) + prior
            factors = trials[posterior.argmin()]
    base_share = base / (base + variances @ factors)
    return factors, errors * np.sqrt(base_share)


def _effects_of_withholding(predictor: Predictor, codes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """(rows, inputs): each prediction, less what it is when that input is unknown."""
    encoder = predictor.encoder
    matrix = encoder.expand(codes)
    without_totals = replace(encoder, mixtures=())  # A total would give the withheld part away.
    unknown_row = without_totals.expand(np.where(encoder.categorical, UNSEEN, np.nan)[None])
    is_withheld = encoder.input_of_column == inputs[:, None, None]
    probes = np.where(is_withheld, unknown_row, matrix)  # (inputs, rows, columns)
    withheld = predictor(probes.reshape(-1, matrix.shape[1])).reshape(len(inputs), -1)
    return (predictor(matrix) - withheld).T


def _rows_learned_from(encoder: Encoder, column: int, codes: np.ndarray) -> np.ndarray:
    """For each of a category's cells, the training rows with its level. Zero if the model has no column for that."""
    assert encoder.level_rows is not None
    level_rows = encoder.level_rows[column]
    assert level_rows is not None
    width = encoder.widths[column]
    learned = np.r_[level_rows[:width], 0]  # The last is for the later levels and, as position −1, for `UNSEEN`.
    return learned[np.minimum(codes.astype(int), width)]


def _deviance(squares: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """For each row of variances. It is that of Student's t, so that one wild error decides nothing."""
    tails = (STUDENT_FREEDOM + 1) * np.log1p(squares / variances / (STUDENT_FREEDOM - 2))
    return np.sum(np.log(variances) + tails, axis=1)


def _unsettled_blanks(encoder: Encoder, codes: np.ndarray) -> np.ndarray:
    """Blank numbers, but for a mixture's only blank part, which its total settles."""
    is_blank = ~np.isfinite(codes)
    for mixture in encoder.mixtures:
        is_settled = is_blank[:, mixture.parts].sum(axis=1) == 1
        is_blank[np.ix_(is_settled, mixture.parts)] = False
    return is_blank
