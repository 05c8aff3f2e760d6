"""The terms that a table of runs could be asked about. Nothing here has seen a result."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np
import pandas as pd

from millsight.doe.basis import Basis
from millsight.doe.factors import code_factors
from millsight.preparation.encoder import Preparation

MAX_DEGREE = 5
MAX_FACTORS_BY_DEGREE = {3: 8, 4: 7, 5: 5}  # Among more factors, interactions of this many are not looked for.
CUBIC = 3
MIN_CUBIC_LEVELS = 4
CENTRED_LEVELS = 3
POWERS = {1: "", 2: "²", 3: "³"}
SAME_COLUMN_TOLERANCE = 0.02  # On coded values, which may have been rounded.


@dataclass(frozen=True, eq=False, kw_only=True)
class Term:
    """What enters or leaves a model as one: a column, or several for a category."""

    name: str
    factors: tuple[int, ...]  # Positions, repeated for a power.
    labels: tuple[str, ...]  # One for each column.
    columns: tuple[tuple[tuple[int, ...], ...], ...]  # Each is a mean of monomials, and those list their variables.
    is_curvature: bool = False

    @property
    def degree(self) -> int:
        """Zero for the intercept."""
        return 2 if self.is_curvature else len(self.factors)

    @property
    def is_power(self) -> bool:
        """Whether it bends along a factor."""
        return self.is_curvature or len(set(self.factors)) < len(self.factors)

    def contains(self, other: "Term") -> bool:
        """Whether a model with this term should have the other too."""
        return self.degree > other.degree and Counter(other.factors) <= Counter(self.factors) and not other.is_curvature


INTERCEPT = Term(name="intercept", factors=(), labels=("intercept",), columns=(((),),))


class Layout:
    """A table of factors, a row for each run, with each run's block and the parts of its mixture, if it has them.

    >>> layout = Layout(pd.DataFrame({"heat": [1.0, 1, 2, 2], "time": [5.0, 9, 5, 9]}))
    >>> [term.name for term in layout.terms]
    ['intercept', 'heat', 'time', 'heat × time']
    """

    def __init__(self, table: pd.DataFrame, *, blocks: np.ndarray | None = None, parts: Collection[str] = ()) -> None:
        self.table = table
        encoder = Preparation().learn(table)
        self.encoder = encoder if parts else replace(encoder, mixtures=())
        self.matrix = self.encoder(table)
        self.factors = code_factors(table, self.encoder, parts)
        self.parts = [j for j, factor in enumerate(self.factors) if factor.is_part]
        self.blocks = np.zeros(len(table), dtype=int) if blocks is None else pd.factorize(blocks)[0]
        ends = np.cumsum([len(factor.labels) for factor in self.factors])
        self._variables = [range(end - len(f.labels), end) for end, f in zip(ends, self.factors, strict=True)]
        self._values: dict[Term, np.ndarray] = {}

    @cached_property
    def block_columns(self) -> np.ndarray:
        """Contrasts that add to zero, so that a model without them predicts for the average block."""
        indicators = np.eye(self.blocks.max() + 1)[self.blocks]
        return indicators[:, 1:] - indicators[:, :1]

    @cached_property
    def replicates(self) -> np.ndarray:
        """A code for each run, shared by those with one setting in one block."""
        return np.unique(np.column_stack([self.matrix, self.blocks]), axis=0, return_inverse=True)[1]

    @cached_property
    def is_two_level(self) -> bool:
        """Whether every factor has two levels, but for runs at the centre."""
        return not self.parts and all(f.n_levels == 2 or j in self._centred for j, f in enumerate(self.factors))

    @cached_property
    def terms(self) -> list[Term]:
        """By rising degree. A mixture has Scheffé's terms, with no intercept and no squares of its parts."""
        terms = [] if self.parts else [INTERCEPT]
        for degree in range(1, MAX_DEGREE + 1):
            terms += self._powers(degree)
            terms += [self._term(factors) for factors in self._crossings(degree)]
        return terms

    def up_to(self, degree: int) -> list[Term]:
        """The terms of this degree and below."""
        return [term for term in self.terms if term.degree <= degree]

    def is_fixed(self, term: Term) -> bool:
        """Whether every model has it: the intercept, or a part of the mixture."""
        return term.degree == 0 or (term.degree == 1 and term.factors[0] in self.parts)

    def values(self, term: Term) -> np.ndarray:
        """The term's columns, a row for each run."""
        if term not in self._values:
            self._values[term] = self.basis([term])(self.matrix)
        return self._values[term]

    def model_matrix(self, terms: Sequence[Term]) -> np.ndarray:
        """The blocks' columns, then the terms'."""
        return np.hstack([self.block_columns, *map(self.values, terms)])

    def basis(self, terms: Sequence[Term]) -> Basis:
        """The terms' columns, for any rows."""
        coding = np.hstack([*(factor.coding for factor in self.factors), np.zeros((self.matrix.shape[1], 1))])
        offset = np.concatenate([*(factor.offset for factor in self.factors), [1.0]])
        columns = [column for term in terms for column in term.columns]
        monomials = [monomial for column in columns for monomial in column]
        padded = np.full((len(monomials), max(2, *map(len, monomials))), len(offset) - 1)
        for row, monomial in zip(padded, monomials, strict=True):
            row[: len(monomial)] = monomial
        sizes = [len(column) for column in columns]
        mixing = np.repeat(np.eye(len(columns)) / sizes, sizes, axis=0)
        return Basis(coding=coding, offset=offset, monomials=padded, mixing=mixing)

    def _term(self, positions: tuple[int, ...]) -> Term:
        powers = Counter(positions)

        def named(names: Sequence[str]) -> str:
            return " × ".join(name + POWERS[power] for name, power in zip(names, powers.values(), strict=True))

        return Term(
            name=named([self.factors[j].name for j in powers]),
            factors=positions,
            labels=tuple(map(named, product(*(self.factors[j].labels for j in powers)))),
            columns=tuple((monomial,) for monomial in product(*(self._variables[j] for j in positions))),
        )

    def _crossings(self, degree: int) -> Iterator[tuple[int, ...]]:
        """The last part's product with a process factor follows from the other parts', so it is left out."""
        if len(self.factors) > MAX_FACTORS_BY_DEGREE.get(degree, len(self.factors)):
            return
        if degree > CUBIC and not self.is_two_level:
            return
        for positions in combinations(range(len(self.factors)), degree):
            parts = [j for j in positions if j in self.parts]
            if degree == 1 or not self.parts or parts != self.parts[-1:]:
                yield positions

    def _powers(self, degree: int) -> list[Term]:
        """Centre runs show that the surface bends, but not along which factor: one term then shares the bend out."""
        curved = [j for j in self._process_numbers if j not in self._centred]
        if degree == 2:
            squares = [self._term((j, j)) for j in curved if self.factors[j].n_levels > 2]
            if not self._centred:
                return squares
            shared = tuple((self._variables[j][0],) * 2 for j in self._centred)
            curvature = Term(name="curvature", factors=(), labels=("curvature",), columns=(shared,), is_curvature=True)
            return [*squares, curvature]
        if degree != CUBIC:
            return []
        cubes = [self._term((j, j, j)) for j in curved if self.factors[j].n_levels >= MIN_CUBIC_LEVELS]
        if len(self.factors) > MAX_FACTORS_BY_DEGREE[5]:
            return cubes
        others = [k for k in range(len(self.factors)) if k not in self.parts]
        bent = [j for j in curved if self.factors[j].n_levels > 2]
        return cubes + [self._term((j, j, k)) for j in bent for k in others if k != j]

    @cached_property
    def _process_numbers(self) -> list[int]:
        return [j for j, factor in enumerate(self.factors) if factor.is_numeric and not factor.is_part]

    @cached_property
    def _centred(self) -> list[int]:
        """The factors that have a middle level only in the same runs as each other."""
        three_level = [j for j in self._process_numbers if self.factors[j].n_levels == CENTRED_LEVELS]
        if len(three_level) < 2:
            return []
        coded = np.hstack([self.matrix @ self.factors[j].coding + self.factors[j].offset for j in three_level])
        is_middle = np.abs(coded) < 1 - SAME_COLUMN_TOLERANCE
        return three_level if (is_middle == is_middle[:, :1]).all() else []
