"""One test of whether the factors do anything at all, which allows for every way in which it looks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betainc, betaincinv, comb

from millsight.doe.layout import Layout, Term
from millsight.doe.least_squares import ROUND_OFF, Span

ALPHA = 0.04  # Under 5%, so that a count of false passes stays under that too.
SIMULATIONS = 10_000
MIN_SIMULATED_HITS = 20  # With fewer, Bonferroni's bound is the better figure.
MAX_SPARSE_EFFECTS = 8
MIN_REST = 2  # Against fewer contrasts, a test has too little power to earn its share.
# How the test shares out its chance of a false alarm.
MAIN_WEIGHT = 0.6
SECOND_ORDER_WEIGHT = 0.2
SPARSE_WEIGHT = 0.15
SETTINGS_WEIGHT = 0.05


@dataclass(frozen=True, kw_only=True)
class _Look:
    """An F test of some contrasts against all the rest."""

    size: int  # How many contrasts.
    weight: float
    among: int | None = None  # Where they are the largest of this many, and not the first ones.


class OverallTest:
    """It takes the most telling of four F tests, and asks how often normal noise on the layout gives one so strong.

    They are of the main effects, of the second-order model, of all the settings against pure error, and of the few
    largest effects against the rest, which works where nothing is replicated.
    """

    def __init__(self, layout: Layout) -> None:
        self._contrasts, self._looks = _contrasts(layout)
        freedom = self._contrasts.shape[1]
        sizes = np.array([look.size for look in self._looks])
        weights = np.array([look.weight for look in self._looks])
        ways = np.array([1 if look.among is None else comb(look.among, look.size) for look in self._looks])
        self._weights = weights / (weights.sum() * ways)
        self._beta = ((freedom - sizes) / 2, sizes / 2)  # The distribution of the unexplained share, under noise.

    def p(self, y: np.ndarray) -> float:
        """The chance that pure noise would look as much like effects as these results do."""
        squares = np.square((y - y.mean()) @ self._contrasts)[None]
        if not self._looks or squares.sum() <= ROUND_OFF * y.var():
            return 1.0
        bound = float(np.min(betainc(*self._beta, _unexplained(squares, self._looks)[0]) / self._weights))
        limits = betaincinv(*self._beta, np.minimum(bound * self._weights, 1))
        hits = int((self._unexplained_noise <= limits).any(axis=1).sum())
        return min(bound, max(hits + 1, MIN_SIMULATED_HITS) / (SIMULATIONS + 1))

    @cached_property
    def _unexplained_noise(self) -> np.ndarray:
        noise = np.random.default_rng(0).standard_normal((SIMULATIONS, self._contrasts.shape[1]))
        return _unexplained(np.square(noise), self._looks)


def _unexplained(squares: np.ndarray, looks: list[_Look]) -> np.ndarray:
    """(samples, looks): the share of the contrasts' squares that each look leaves."""
    among = max(look.among or 0 for look in looks)
    first = squares.cumsum(axis=1)
    largest = np.sort(squares[:, :among], axis=1)[:, ::-1].cumsum(axis=1)
    explained = np.column_stack([(first if look.among is None else largest)[:, look.size - 1] for look in looks])
    return np.maximum(1 - explained / first[:, -1:], 0)


def _contrasts(layout: Layout) -> tuple[np.ndarray, list[_Look]]:
    """An orthonormal basis of all but the blocks' means, with the terms' directions first, and the looks at it."""
    span = Span(np.eye(layout.blocks.max() + 1)[layout.blocks])
    n_means = span.directions.shape[1]

    def grown(columns: np.ndarray) -> int:
        for column in columns.T:
            span.add(column[:, None])
        return span.directions.shape[1] - n_means

    def columns_of(terms: list[Term]) -> np.ndarray:
        return np.hstack([layout.values(term) for term in terms])

    n_main = grown(columns_of(layout.up_to(1)))
    n_second = grown(columns_of(layout.up_to(2)))
    n_settings = grown(np.eye(layout.replicates.max() + 1)[layout.replicates])
    freedom = grown(np.eye(len(layout.matrix)))

    weights = {n_settings: SETTINGS_WEIGHT}
    for size, weight in ((n_second, SECOND_ORDER_WEIGHT), (n_main, MAIN_WEIGHT)):
        weights[size] = weights.get(size, 0) + weight
    looks = [
        _Look(size=size, weight=weight)
        for size, weight in weights.items()
        if 0 < size <= max(freedom - MIN_REST, n_main)
    ]
    looks = [look for look in looks if look.size < freedom]
    most_sparse = min(MAX_SPARSE_EFFECTS, n_second - 1, 2 * freedom // 3)
    looks += [_Look(size=size + 1, weight=SPARSE_WEIGHT / most_sparse, among=n_second) for size in range(most_sparse)]
    return span.directions[:, n_means:], looks
