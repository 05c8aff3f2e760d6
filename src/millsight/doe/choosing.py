"""Choose a model's terms from the results. Validation repeats the whole choice without each run."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtrc

from millsight.doe.aliases import Aliasing
from millsight.doe.layout import Layout, Term
from millsight.doe.least_squares import ALL_RUNS, ROUND_OFF, Fit, Runs, Span, estimable

MIN_ERROR_FREEDOM = 3  # With fewer degrees of freedom, the residual is too unsure a measure of the noise.
P_TO_STAY = 0.2
P_TO_ENTER = 0.15  # For the best of all the candidates together.
P_TO_ENTER_HIGHER_ORDER = 0.02
MIN_SHARE_LEFT_FOR_ERROR = 1 / 3  # Of the degrees of freedom, when terms are added.
MISSED_VARIANCE = 0.35  # This and the next were set by simulation, on other draws than the benchmark's.
ALIASED_VARIANCE = 1.0
TIE_TOLERANCE = 1e-6  # Relative.


@dataclass(frozen=True, kw_only=True)
class Choice:
    """The fit that predicts, and the fit that measures the noise and the uncertainty."""

    fit: Fit
    reference: Fit  # Before weak terms were dropped, since dropping them makes the residual look too small.
    n_added: int  # The reference's terms that are there because of the results.


@dataclass(frozen=True)
class Chooser:
    """A layout with runs to spare starts from the full second-order model, and any other from its main effects."""

    layout: Layout

    @cached_property
    def aliasing(self) -> Aliasing:
        """What the layout cannot tell apart."""
        return Aliasing(self.layout)

    @cached_property
    def starting_degree(self) -> int:
        """2, 1 or 0: the fullest model that leaves enough runs to measure the noise."""
        for degree in (2, 1):
            columns = self.layout.model_matrix(estimable(self.layout, self.layout.up_to(degree)))
            is_whole = degree == 1 or not self.aliasing.beyond_reach
            if is_whole and len(columns) - columns.shape[1] >= MIN_ERROR_FREEDOM:
                return degree
        return 0

    @property
    def hidden_variance(self) -> float:
        """An allowance for second-order terms that were missed, or taken for their aliases, in units of the noise's."""
        if self.starting_degree == 2:
            return 0.0
        return ALIASED_VARIANCE if self.aliasing.chains else MISSED_VARIANCE

    def choose(self, y: np.ndarray, runs: Runs = ALL_RUNS) -> Choice:
        """From the results of these runs alone."""
        layout = self.layout
        ranked = self.by_heredity(y, runs)
        planned = [term for term in ranked if term.degree <= self.starting_degree or layout.is_fixed(term)]
        start = estimable(layout, planned, runs)
        is_full = self.starting_degree == 2
        highest_degree = 3 if is_full else 2
        candidates = [term for term in ranked if term.degree <= highest_degree and term not in planned]
        if self.starting_degree == 0 and self.aliasing.beyond_reach:  # Interactions would pose as main effects.
            candidates = [term for term in candidates if term.degree == 1 or term.is_power]
        p_to_enter = P_TO_ENTER_HIGHER_ORDER if is_full else P_TO_ENTER
        is_crowded = self.starting_degree == 1 and bool(self.aliasing.beyond_reach)  # Some candidate fits any noise.
        added = _forward(
            Fit(layout, start, y, runs),
            candidates,
            runs=runs,
            p_to_enter=p_to_enter,
            spare=MIN_ERROR_FREEDOM if is_crowded else 1,
        )
        parents = [term for term in ranked if any(child.contains(term) for child in added)]
        terms = estimable(layout, dict.fromkeys([*start, *added, *parents]), runs)
        reference = Fit(layout, self.in_order(terms), y, runs)
        if not reference.freedom:
            reference = Fit(layout, self.in_order([*start, *added]), y, runs)
        fit = _backward(reference, y, runs) if is_full else reference
        return Choice(fit=fit, reference=reference, n_added=len(added))

    def by_heredity(self, y: np.ndarray, runs: Runs = ALL_RUNS) -> list[Term]:
        """All the terms. Of aliases, the first is the one whose factors have the largest main effects."""
        layout = self.layout
        if not self.aliasing.chains and not self.aliasing.beyond_reach:
            return layout.terms
        mains = Fit(layout, estimable(layout, layout.up_to(1), runs), y, runs)
        sizes = {term.factors[0]: mains.squares(mains.slots[term]) for term in mains.terms if term.degree == 1}

        def rank(term: Term) -> tuple[int, float]:
            if term.degree < 2 or term.is_power:
                return term.degree, -math.inf
            return term.degree, -sum(math.sqrt(sizes.get(j, 0.0)) for j in term.factors)

        return sorted(layout.terms, key=rank)

    def in_order(self, terms: list[Term]) -> list[Term]:
        """As the layout lists them."""
        wanted = set(terms)
        return [term for term in self.layout.terms if term in wanted]


def _forward(start: Fit, candidates: list[Term], *, runs: Runs, p_to_enter: float, spare: int) -> list[Term]:
    """Add the strongest candidate again and again, and keep all up to the last that stood out from the rest.

    Stopping at the first that does not would miss several large effects, which each make the others look like noise.
    At least `spare` degrees of freedom are left for the error.
    """
    span = Span(start.X)
    residuals = start.residuals
    freedom = start.freedom
    least_freedom = max(spare, math.ceil(MIN_SHARE_LEFT_FOR_ERROR * freedom))
    path: list[Term] = []
    n_kept = 0
    while residuals @ residuals > ROUND_OFF * start.y.var():
        affordable = [term for term in candidates if freedom - len(term.columns) >= least_freedom]
        gains = _gains(span, {term: start.layout.values(term)[runs] for term in affordable}, residuals)
        if not gains:
            break
        greatest = max(gains.values())
        best = next(term for term, gain in gains.items() if gain >= greatest * (1 - TIE_TOLERANCE))
        span.add(start.layout.values(best)[runs])
        residuals = span.outside(residuals)
        freedom -= len(best.columns)
        path.append(best)
        noise = max(residuals @ residuals / freedom, ROUND_OFF * greatest)
        n_distinct = len({round(gain / (greatest or 1.0), 6) for gain in gains.values()})  # Aliases are one chance.
        if n_distinct * fdtrc(len(best.columns), freedom, gains[best] / noise) < p_to_enter:
            n_kept = len(path)
        candidates = [term for term in gains if term is not best]
    return path[:n_kept]


def _gains(span: Span, candidates: dict[Term, np.ndarray], residuals: np.ndarray) -> dict[Term, float]:
    """The mean square that each would explain, for those that are new to the span."""
    gains = {}
    for term, columns in candidates.items():
        directions = span.new_directions(columns)
        if directions is not None:
            gains[term] = float(np.square(residuals @ directions).mean())
    return gains


def _backward(full: Fit, y: np.ndarray, runs: Runs) -> Fit:
    """Drop the weakest term while it is within the full model's noise. Main effects and parents stay."""
    fit = full
    while True:
        children = [term for term in fit.terms if term.degree > 2]
        p_values = {
            term: fdtrc(len(term.columns), full.freedom, fit.squares(slots) / len(term.columns) / full.variance)
            for term, slots in fit.slots.items()
            if term.degree > 1 and not any(child.contains(term) for child in children)
        }
        weakest = max(p_values, key=p_values.__getitem__, default=None)
        if weakest is None or not p_values[weakest] > P_TO_STAY:
            return fit
        fit = Fit(full.layout, [term for term in fit.terms if term is not weakest], y, runs)
