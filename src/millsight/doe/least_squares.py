"""Ordinary least squares on some of a layout's terms, and which terms its runs can estimate."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from millsight.doe.layout import Layout, Term

MIN_NEW_SHARE = 0.03  # Of a column's length. With less outside the earlier columns, only rounding tells it from them.
ROUND_OFF = 1e-12  # As a share of the results' size.
ALL_RUNS = slice(None)

Runs = np.ndarray | slice


class Span:
    """An orthonormal basis that grows by a term at a time."""

    def __init__(self, columns: np.ndarray) -> None:
        self.directions = np.zeros((len(columns), 0))
        for column in columns.T:
            self.add(column[:, None])

    def outside(self, values: np.ndarray) -> np.ndarray:
        """What the span does not explain."""
        return values - self.directions @ (self.directions.T @ values)

    def new_directions(self, columns: np.ndarray) -> np.ndarray | None:
        """One for each column, or None if any of them adds nothing."""
        if columns.shape[1] > len(columns) - self.directions.shape[1]:
            return None
        rest = self.outside(columns)
        if columns.shape[1] == 1:
            lengths = np.linalg.norm(rest, axis=0)
            directions = rest / (lengths or 1.0)
        else:
            directions, triangle = np.linalg.qr(rest)
            lengths = np.abs(triangle.diagonal())
        least = np.maximum(MIN_NEW_SHARE * np.linalg.norm(columns, axis=0), np.sqrt(ROUND_OFF))
        return directions if (lengths > least).all() else None

    def add(self, columns: np.ndarray) -> bool:
        """Whether the columns were new, and so were taken in."""
        directions = self.new_directions(columns)
        if directions is not None:
            self.directions = np.hstack([self.directions, directions])
        return directions is not None


def estimable(layout: Layout, terms: Iterable[Term], runs: Runs = ALL_RUNS) -> list[Term]:
    """Those that the runs can tell from the blocks and from the terms before them."""
    span = Span(layout.block_columns[runs])
    return [term for term in terms if span.add(layout.values(term)[runs])]


class Fit:
    """The blocks and the terms, fitted to some of the runs. `y` holds a result for every run."""

    def __init__(self, layout: Layout, terms: Sequence[Term], y: np.ndarray, runs: Runs = ALL_RUNS) -> None:
        self.layout = layout
        self.terms = list(terms)
        self.X = layout.model_matrix(terms)[runs]
        self.y = y[runs]
        self._inverse = np.linalg.pinv(self.X)
        self.coefficients = self._inverse @ self.y
        self.residuals = self.y - self.X @ self.coefficients
        self.freedom = len(self.y) - round(float(np.sum(self._inverse * self.X.T)))
        self.error_squares = max(float(self.residuals @ self.residuals), ROUND_OFF**2 * float(self.y @ self.y))
        self.variance = self.error_squares / self.freedom if self.freedom else np.nan

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of the coefficients, in units of the noise's variance."""
        return self._inverse @ self._inverse.T

    @cached_property
    def block_slots(self) -> slice:
        """The blocks' places among the coefficients."""
        return slice(0, self.layout.block_columns.shape[1])

    @cached_property
    def term_slots(self) -> slice:
        """The places of all the terms."""
        return slice(self.block_slots.stop, None)

    @cached_property
    def slots(self) -> dict[Term, slice]:
        """Each term's places."""
        ends = self.block_slots.stop + np.cumsum([len(term.columns) for term in self.terms])
        return {term: slice(end - len(term.columns), end) for term, end in zip(self.terms, ends, strict=True)}

    @property
    def leverages(self) -> np.ndarray:
        """How much of its own fitted value each run decides."""
        return np.sum(self.X * self._inverse.T, axis=1)

    @property
    def press(self) -> float:
        """The sum of squared errors when each run is left out in turn. NaN if some run cannot be spared."""
        spare = 1 - self.leverages
        return float(np.sum(np.square(self.residuals / spare))) if spare.min() > np.sqrt(ROUND_OFF) else np.nan

    def squares(self, slots: slice) -> float:
        """What the error's sum of squares would gain without these coefficients: their type III sum of squares."""
        coefficients = self.coefficients[slots]
        return float(coefficients @ np.linalg.solve(self.covariance[slots, slots], coefficients))

    def predict(self, runs: Runs) -> np.ndarray:
        """For runs of the layout, each in its own block."""
        return self.layout.model_matrix(self.terms)[runs] @ self.coefficients
