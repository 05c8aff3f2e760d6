"""What a layout can and cannot tell apart."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from millsight.doe.layout import Layout, Term
from millsight.doe.least_squares import Span, estimable
from millsight.wording import listing, series

MIN_ALIAS_CORRELATION = 0.999
MIN_PARTIAL_CORRELATION = 0.1
MAX_NAMED_CHAINS = 4
MAX_NAMED_TERMS = 4


@dataclass(frozen=True)
class Aliasing:
    """Among main effects, squares and the interactions of two factors."""

    layout: Layout

    @cached_property
    def twins(self) -> dict[Term, list[Term]]:
        """For each term of one column, the others whose column is the same but for its sign."""
        terms, correlations = self._correlations
        return {
            term: [terms[k] for k in np.flatnonzero(row > MIN_ALIAS_CORRELATION) if terms[k].degree <= 2]
            for term, row in zip(terms, correlations, strict=True)
        }

    @cached_property
    def in_blocks(self) -> list[Term]:
        """The terms that change only from block to block."""
        span = Span(np.eye(self.layout.blocks.max() + 1)[self.layout.blocks])
        terms = [term for term in self.layout.up_to(2) if not self.layout.is_fixed(term)]
        varying = [term for term in terms if np.ptp(self.layout.values(term), axis=0).all()]
        return [term for term in varying if span.new_directions(self.layout.values(term)) is None]

    @cached_property
    def beyond_reach(self) -> list[Term]:
        """The terms that have no twin and are not in the blocks, yet cannot be estimated beside all the others."""
        terms = self.layout.up_to(2)
        known = {*estimable(self.layout, terms), *self.in_blocks}
        return [term for term in terms if known.isdisjoint([term, *self.twins.get(term, [])])]

    @property
    def chains(self) -> list[list[Term]]:
        """The sets of twins, each once."""
        chains: list[list[Term]] = []
        for term, twins in self.twins.items():
            if twins and term.degree <= 2 and not any(term in chain for chain in chains):
                chains.append([term, *twins])
        return chains

    def sentences(self) -> list[str]:
        """For the person who plans or reads the experiment."""
        sentences = []
        if self.chains:
            named = [" = ".join(term.name for term in chain[:MAX_NAMED_TERMS]) for chain in self.chains]
            more = f"; and {len(named) - MAX_NAMED_CHAINS} more sets" if len(named) > MAX_NAMED_CHAINS else ""
            sentences.append(f"It cannot tell apart: {'; '.join(named[:MAX_NAMED_CHAINS])}{more}.")
        if self.in_blocks:
            sentences.append(f"It cannot tell {_names(self.in_blocks)} from the blocks.")
        lost_mains = [term for term in self.beyond_reach if term.degree == 1]
        if lost_mains:
            sentences.append(f"It cannot tell the effect of {_names(lost_mains)} from those of the other factors.")
        elif self.beyond_reach:
            sentences.append("It cannot estimate all the second-order terms at once, but can find a few large ones.")
        return [*self._main_effects(is_whole=not sentences), *sentences, *self._curvature()]

    def _main_effects(self, *, is_whole: bool) -> list[str]:
        layout = self.layout
        if is_whole and layout.parts:
            return ["It tells apart each part's own effect and how each pair of parts blends."]
        if is_whole:
            has_squares = any(term.is_power and not term.is_curvature for term in layout.up_to(2))
            what = "main effect, square" if has_squares else "main effect"
            return [f"It tells apart every {what} and interaction of two factors."] if len(layout.factors) > 1 else []
        terms, correlations = self._correlations
        degrees = np.array([term.degree for term in terms])
        largest = correlations[np.ix_(degrees == 1, degrees == 2)].max(initial=0)
        if layout.parts or not (degrees == 1).any() or largest > MIN_ALIAS_CORRELATION:
            return []
        if largest < MIN_PARTIAL_CORRELATION:
            return ["Main effects are clear of the interactions of two factors."]
        return [f"Main effects are partly mixed with second-order terms (correlations up to {largest:.2f})."]

    def _curvature(self) -> list[str]:
        terms = self.layout.up_to(2)
        if any(term.is_curvature for term in terms):
            return ["Its centre runs show whether the response curves, but not along which factor."]
        has_numbers = any(factor.is_numeric and not factor.is_part for factor in self.layout.factors)
        if has_numbers and not any(term.is_power for term in terms):
            return ["With two levels of each factor, it cannot show whether the response curves between them."]
        straight = [f.name for f in self.layout.factors if f.is_numeric and not f.is_part and f.n_levels == 2]
        if straight:
            return [f"With two levels of {listing(straight)}, it cannot show whether the response curves between them."]
        return []

    @cached_property
    def _correlations(self) -> tuple[list[Term], np.ndarray]:
        """The terms of one column that varies, and the sizes of their correlations with each other."""
        layout = self.layout
        single = [term for term in layout.terms if len(term.columns) == 1 and not layout.is_fixed(term)]
        terms = [term for term in single if layout.values(term).std() > 1 - MIN_ALIAS_CORRELATION]
        if not terms:
            return [], np.zeros((0, 0))
        correlations = np.abs(np.atleast_2d(np.corrcoef(np.hstack([layout.values(term) for term in terms]).T)))
        np.fill_diagonal(correlations, 0)
        return terms, correlations


def _names(terms: list[Term]) -> str:
    return series((term.name for term in terms), most=MAX_NAMED_TERMS)
