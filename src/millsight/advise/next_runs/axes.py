"""Settings as the surrogate sees them: coordinates from 0 to 1, and the terms of a response surface."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

LEVEL_HEIGHT = 0.6  # Of a level's own coordinate, so that two levels are nearly as far apart as the ends of a range.
MAX_PAIRED_COLUMNS = 40  # With more, the surface has no interactions.

# The prior variance of each kind of term, over all factors, as a share of the results' variance.
STRAIGHT_VARIANCE = 0.6
CURVED_VARIANCE = 0.12
PAIR_VARIANCE = 0.04


@dataclass(frozen=True, kw_only=True)
class Points:
    """A row for each setting. Each process takes its own blend of the `plain` and the `spaced` coordinates."""

    plain: np.ndarray
    spaced: np.ndarray
    terms: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Axis:
    """A number with `knots`, which are evenly apart once it is spaced, or else a category of `n_levels`."""

    column: int  # Among the settings.
    knots: np.ndarray | None = None
    n_levels: int = 0

    def coordinates(self, settings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Plain and spaced. A category has a column for each level."""
        values = settings[:, self.column, None]
        if self.knots is None:
            indicators = 0.5 + LEVEL_HEIGHT * ((values == np.arange(self.n_levels)) - 1 / self.n_levels)
            return indicators, indicators
        low, high = self.knots[0], self.knots[-1]
        ranks = np.interp(values, self.knots, np.arange(len(self.knots)))
        return (values - low) / (high - low), ranks / (len(self.knots) - 1)


@dataclass(frozen=True)
class Axes:
    """The factors that vary."""

    axes: Sequence[Axis]

    def __len__(self) -> int:
        return len(self.axes)

    def __call__(self, settings: np.ndarray) -> Points:
        """The terms are Legendre's polynomials, each scaled to its share of the prior variance."""
        coordinates = [axis.coordinates(settings) for axis in self.axes]
        plain = np.hstack([own for own, _ in coordinates])
        spaced = np.hstack([own for _, own in coordinates])
        centred = plain + spaced - 1
        straight = np.sqrt(3) * centred
        curved = np.sqrt(5) * (1.5 * centred[:, self._is_number] ** 2 - 0.5)
        first, second = self._pairs
        n_pairs = max(1, len(self) * (len(self) - 1) // 2)
        terms = [
            straight * np.sqrt(STRAIGHT_VARIANCE / len(self)),
            curved * np.sqrt(CURVED_VARIANCE / len(self)),
            straight[:, first] * straight[:, second] * np.sqrt(PAIR_VARIANCE / n_pairs),
        ]
        return Points(plain=plain, spaced=spaced, terms=np.hstack(terms))

    def remoteness(self, points: Points) -> np.ndarray:
        """How far the numbers are from the middle of their ranges. Each one at an end counts 1."""
        return ((2 * points.plain[:, self._is_number] - 1) ** 2).sum(axis=1)

    @cached_property
    def _owners(self) -> np.ndarray:
        """The axis of each coordinate."""
        return np.repeat(np.arange(len(self)), [axis.n_levels or 1 for axis in self.axes])

    @cached_property
    def _is_number(self) -> np.ndarray:
        return np.array([axis.knots is not None for axis in self.axes])[self._owners]

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, ...]:
        owners = self._owners if len(self._owners) <= MAX_PAIRED_COLUMNS else self._owners[:0]
        return np.nonzero(owners[:, None] < owners)
