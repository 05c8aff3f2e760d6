"""The table of effects, and the analysis of variance."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtr, stdtrit

from millsight.doe.choosing import Choice, Chooser
from millsight.doe.layout import Term
from millsight.doe.least_squares import ROUND_OFF, Fit, estimable

EFFECT_LEVEL = 0.95
LENTH_SCALE = 1.5  # Lenth (1989), Technometrics 31(4), 469–473.
LENTH_TRIM = 2.5
LENTH_CONTRASTS_PER_FREEDOM = 3
MIN_LENTH_CONTRASTS = 5
LINEAR_BLENDING = "linear blending"
LACK_OF_FIT = "lack of fit"
PURE_ERROR = "pure error"


@dataclass(frozen=True, kw_only=True)
class Tables:
    """What a statistician would print."""

    effects: pd.DataFrame
    anova: pd.DataFrame
    fit: Fit  # The one that `anova` describes.
    by_lenth: bool  # Whether the effects' errors are Lenth's, since the runs leave no residual.
    is_chosen: bool  # Whether the results had a say in which terms `anova` has, which makes its p-values too small.

    @property
    def lack_of_fit_p(self) -> float:
        """NaN without replicates, or where the model has a term for every setting."""
        return float(self.anova.p[self.anova.source == LACK_OF_FIT].min())


def tabulate(chooser: Chooser, choice: Choice, y: np.ndarray) -> Tables:
    """Of every term that the layout can estimate, as far as that can be said without choosing."""
    layout = chooser.layout
    fit = choice.reference
    shown = fit
    if layout.is_two_level and not chooser.aliasing.beyond_reach:
        shown = Fit(layout, chooser.in_order(estimable(layout, chooser.by_heredity(y))), y)
    elif chooser.starting_degree < 2:
        is_whole = not chooser.aliasing.beyond_reach
        others = [term for term in layout.up_to(2) if is_whole or term.degree < 2 or term.is_power]
        shown = Fit(layout, chooser.in_order(estimable(layout, dict.fromkeys([*fit.terms, *others]))), y)
    n_tested = sum(len(term.columns) for term in shown.terms if not layout.is_fixed(term))
    if not shown.freedom and n_tested < MIN_LENTH_CONTRASTS:
        shown = fit
    if shown.freedom:
        fit = shown
    return Tables(
        effects=effects_table(shown, chooser, choice),
        anova=anova_table(fit),
        fit=fit,
        by_lenth=not shown.freedom,
        is_chosen=choice.n_added > 0 and (fit is choice.reference or bool(chooser.aliasing.beyond_reach)),
    )


def pseudo_standard_error(contrasts: np.ndarray) -> float:
    """Lenth's measure of the noise, from the smaller of some contrasts that have one variance.

    >>> pseudo_standard_error(np.array([1.0, -2.0, 3.0, 40.0, 2.0]))
    3.0
    """
    sizes = np.abs(contrasts)
    first_guess = LENTH_SCALE * np.median(sizes)
    return float(LENTH_SCALE * np.median(sizes[sizes <= LENTH_TRIM * first_guess]))


def effects_table(fit: Fit, chooser: Chooser, choice: Choice) -> pd.DataFrame:
    """A row for each coefficient, in coded units. `lower` and `upper` are the ends of the effect's 95% interval.

    An effect is the change from −1 to 1, which is twice the coefficient. For a square, a mixture or a category of
    more than two levels, it is the coefficient itself.
    """
    layout = fit.layout
    terms, labels, weights = zip(*_contrasts(fit), strict=True)
    contrasts = np.array(weights)
    coefficients = contrasts @ fit.coefficients
    unit_errors = np.sqrt(np.sum(contrasts @ fit.covariance * contrasts, axis=1))
    is_tested = np.array([not layout.is_fixed(term) for term in terms])
    noise = np.sqrt(fit.variance)
    freedom: float = fit.freedom
    if not fit.freedom:
        is_own = is_tested & (np.count_nonzero(contrasts, axis=1) == 1)
        noise = pseudo_standard_error((coefficients / unit_errors)[is_own])
        freedom = is_own.sum() / LENTH_CONTRASTS_PER_FREEDOM
    errors = max(noise, ROUND_OFF * np.linalg.norm(fit.y)) * unit_errors
    is_signed = np.array([len(term.columns) == 1 and not term.is_power for term in terms])
    is_blend = np.array([not set(term.factors).isdisjoint(layout.parts) for term in terms])
    steps = np.where(is_tested & is_signed & ~is_blend, 2.0, 1.0)
    margins = stdtrit(freedom, (1 + EFFECT_LEVEL) / 2) * errors
    t = np.where(is_tested, coefficients / errors, np.nan)
    return pd.DataFrame(
        {
            "term": labels,
            "effect": steps * coefficients,
            "lower": steps * (coefficients - margins),
            "upper": steps * (coefficients + margins),
            "coefficient": coefficients,
            "standard_error": errors,
            "t": t,
            "p": 2 * stdtr(freedom, -np.abs(t)),
            "in_model": [term in choice.fit.terms for term in terms],
            "aliases": ["; ".join(twin.name for twin in chooser.aliasing.twins.get(term, [])) for term in terms],
        }
    )


def _contrasts(fit: Fit) -> Iterator[tuple[Term, str, np.ndarray]]:
    """Each row's term, label and weights on the coefficients. A category's first level has a row too."""
    picks = np.eye(len(fit.coefficients))
    for term, slots in fit.slots.items():
        if term.degree == 1 and len(term.columns) > 1:
            yield term, fit.layout.factors[term.factors[0]].implied_label, -picks[slots].sum(axis=0)
        for label, pick in zip(term.labels, picks[slots], strict=True):
            yield term, label, pick


def anova_table(fit: Fit) -> pd.DataFrame:
    """Each term's sum of squares is adjusted for all the others. A mixture's linear terms are tested together."""
    layout = fit.layout
    y = pd.Series(fit.y)
    n_blocks = layout.blocks.max() + 1
    rows = []

    def add(source: str, freedom: int, squares: float, against: tuple[int, float] | None = None) -> None:
        mean_square = squares / freedom
        F = p = np.nan
        if against is not None and against[1] > 0:
            F = mean_square / (against[1] / against[0])
            p = fdtrc(freedom, against[0], F)
        rows.append((source, freedom, squares, mean_square, F, p))

    error = (fit.freedom, fit.error_squares)
    within_blocks = _squares_within(y, layout.blocks)
    if n_blocks > 1:
        add("blocks", n_blocks - 1, fit.squares(fit.block_slots), error)
    if len(y) - n_blocks > fit.freedom:
        add("model", len(y) - n_blocks - fit.freedom, max(within_blocks - fit.error_squares, 0), error)
    linear = [term for term in fit.terms if layout.is_fixed(term)]
    if len(linear) > 1:
        blending = within_blocks - Fit(layout, linear, fit.y).error_squares
        add(LINEAR_BLENDING, len(linear) - 1, max(blending, 0), error)
    for term, slots in fit.slots.items():
        if not layout.is_fixed(term):
            add(term.name, len(term.columns), fit.squares(slots), error)
    add("residual", *error)
    pure = (len(y) - layout.replicates.max() - 1, _squares_within(y, layout.replicates))
    if 0 < pure[0] < fit.freedom:
        add(LACK_OF_FIT, fit.freedom - pure[0], max(fit.error_squares - pure[1], 0), pure)
    if pure[0]:
        add(PURE_ERROR, *pure)
    rows.append(("total", len(y) - 1, float(np.square(y - y.mean()).sum()), np.nan, np.nan, np.nan))
    return pd.DataFrame(rows, columns=["source", "df", "sum_of_squares", "mean_square", "F", "p"])


def _squares_within(y: pd.Series, codes: np.ndarray) -> float:
    return float(np.square(y - y.groupby(codes).transform("mean")).sum())
