"""What a run is worth, given the finished runs and those that are under way or already chosen.

It is the expected improvement on the best true result, times the chance that the other outcomes are within their
limits, averaged over the scenarios (Letham et al. 2019, "Constrained Bayesian optimization with noisy experiments").
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from millsight.advise.next_runs.axes import Axes, Points
from millsight.advise.next_runs.campaign import Campaign
from millsight.advise.next_runs.surrogate import Surrogate, learn_surrogate, members_for
from millsight.dataset.spec import Spec

LEADERS = 4  # The finished runs that may truly be the best.
LEADER_CHANCES = (0.1, 0.9)  # With limits, there are that many for each of these least chances of meeting them.
FAILURE_COST = 1.0  # In scores. To have no run within the limits is this much worse than the worst result.
MAX_DOUBT = 0.6
EDGE_COST = 1.5  # Times the doubt, it is the logarithm of the gain that is lost for each factor at a bound.
MAX_BATCH_CELLS = 200_000  # Members times known runs times settings, so that the arrays stay in the cache.
MIN_BATCH_ROWS = 128


@dataclass(frozen=True)
class Limit:
    """Another outcome, and its limits as each member's scores."""

    surrogate: Surrogate
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, surrogate: Surrogate, spec: Spec) -> "Limit":
        """For limits in the user's units."""
        low, high = spec.ends
        return cls(surrogate, surrogate.scale.score(low), surrogate.scale.score(high))

    def chance(self, points: Points, *, measured: bool = False) -> np.ndarray:
        """That the true or the measured result is within them, in each scenario."""
        mean, spread = self.surrogate.predict_measured(points) if measured else self.surrogate.predict(points)
        low = (self.low - mean) / spread
        high = (self.high - mean) / spread
        side = np.where(low > 0, -1, 1)  # The lower tail keeps its digits, so far settings can still be ranked.
        return np.abs(ndtr(side * high) - ndtr(side * low))


@dataclass(frozen=True, kw_only=True)
class Outlook:
    """A merit is a score, signed or folded about the `wanted` one so that more is better."""

    axes: Axes
    surrogate: Surrogate
    sign: int
    wanted: np.ndarray | None
    limits: Sequence[Limit]
    best: np.ndarray  # The best merit in each scenario.
    doubt: float  # The chance that the runs are too few for the processes to have learned anything true.
    shuns_edges: bool = False

    def merit(self, scores: np.ndarray) -> np.ndarray:
        """Of the target's scores."""
        return self.sign * scores if self.wanted is None else -np.abs(scores - self.wanted)

    def chance_in_spec(self, points: Points, *, measured: bool = False) -> np.ndarray:
        """That every other outcome is within its limits, in each scenario."""
        chance = np.ones((1, 1, len(points.plain)))
        for limit in self.limits:
            chance = chance * limit.chance(points, measured=measured)
        return chance

    def gain(self, settings: np.ndarray) -> np.ndarray:
        """The expected gain in merit of each row."""
        n_members, n_known, _ = self.surrogate.whitener.shape
        size = max(MIN_BATCH_ROWS, MAX_BATCH_CELLS // (n_members * n_known))
        batches = [self._gain(self.axes(settings[start : start + size])) for start in range(0, len(settings), size)]
        return np.concatenate([np.zeros(0), *batches])

    def chance_of_gain(self, settings: np.ndarray, margin: float) -> np.ndarray:
        """That each row truly meets the limits, and beats the best merit by more than the margin."""
        points = self.axes(settings)
        mean, spread = self.surrogate.predict(points)
        needed = self.best + margin
        chance = ndtr((self.merit(mean) - needed) / spread)
        if self.wanted is not None:
            chance = np.maximum(chance - ndtr((self.merit(mean) + needed) / spread), 0)
        return (chance * self.chance_in_spec(points)).mean(axis=(0, 1))

    def after(self, settings: np.ndarray, rng: np.random.Generator) -> "Outlook":
        """Once these rows are supposed to have been run."""
        outlook = self
        for row in settings:
            outlook = outlook._after_one(self.axes(row[None]), rng)
        return outlook

    def leaders(self, settings: np.ndarray) -> np.ndarray:
        """Those of these finished runs that look best, and may well meet the limits."""
        points = self.axes(settings)
        mean, _ = self.surrogate.predict(points)
        best_first = np.argsort(-self.merit(mean).mean(axis=(0, 1)))
        chance = self.chance_in_spec(points).mean(axis=(0, 1))[best_first]
        leading = [best_first[chance >= min(least, chance.max())][:LEADERS] for least in LEADER_CHANCES]
        return settings[np.unique(np.concatenate(leading))]

    def _after_one(self, point: Points, rng: np.random.Generator) -> "Outlook":
        surrogate, scores = self.surrogate.suppose(point, rng)
        merit = self.merit(scores)
        limits = []
        for limit in self.limits:
            informed, own = limit.surrogate.suppose(point, rng)
            merit = np.where((limit.low <= own) & (own <= limit.high), merit, -np.inf)
            limits.append(replace(limit, surrogate=informed))
        return replace(self, surrogate=surrogate, limits=limits, best=np.maximum(self.best, merit))

    def _gain(self, points: Points) -> np.ndarray:
        mean, spread = self.surrogate.predict(points)
        merit = self.merit(mean)
        gain = _excess(merit - self.best, spread)
        if self.wanted is not None:  # The gain is a triangle over the wanted score, which is a sum of three ramps.
            gain += _excess(merit + self.best, spread) - 2 * _excess(merit, spread)
        expected = (gain * self.chance_in_spec(points)).mean(axis=(0, 1))
        if self.shuns_edges:  # A trend through a few runs always points to a corner, and is often wrong there.
            expected *= np.exp(-EDGE_COST * self.doubt * self.axes.remoteness(points))
        return expected


def learn_outlook(campaign: Campaign, axes: Axes, rng: np.random.Generator) -> Outlook:
    """From the finished runs alone. No run is supposed yet, so its `best` is that of having none."""
    n_members = members_for(len(campaign.results))

    def learn(results: np.ndarray) -> Surrogate:
        is_known = ~np.isnan(results)
        points = axes(campaign.finished[is_known])
        return learn_surrogate(points, results[is_known], n_factors=len(axes), n_members=n_members, rng=rng)

    surrogate = learn(campaign.results)
    aim = campaign.aim
    outlook = Outlook(
        axes=axes,
        surrogate=surrogate,
        sign=aim.sign,
        wanted=None if aim.value is None else surrogate.scale.score(aim.value),
        limits=[Limit.of(learn(other.results), other.spec) for other in campaign.others if other.varies],
        best=np.zeros(0),
        doubt=min(MAX_DOUBT, ((len(axes) + 1) / len(campaign.results)) ** 2),
    )
    worst = outlook.merit(surrogate.scale.scores[:, None]).min(axis=2, keepdims=True)
    return replace(outlook, best=worst - FAILURE_COST)


def _excess(mean: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The expected positive part of a normal variable."""
    z = mean / spread
    return mean * ndtr(z) + spread / np.sqrt(2 * np.pi) * np.exp(-0.5 * z**2)
