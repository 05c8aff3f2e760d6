"""What the runs so far say of one outcome, as an ensemble of Gaussian processes.

One fitted process trusts a few rows too much. So each member draws its own centre for the prior, and climbs its
likelihood from there: the members differ widely while rows are few, and agree once there are many.
"""

from dataclasses import dataclass, replace

import numpy as np

from millsight.advise.next_runs.axes import Points
from millsight.advise.next_runs.kernel import JITTER, PRIOR_SDS, Kernel, block_sizes
from millsight.advise.next_runs.scale import Scale, bent, evened

MAX_MEMBERS = 16
MIN_MEMBERS = 4
MEMBER_ROWS = 2000  # Members times rows, which bounds the cost.
SCENARIOS = 4  # For each member.
CENTRE_SPREAD = 0.7  # Of the members' centres, in the prior's standard deviations.

# Adam, in the prior's standard deviations.
MIN_STEPS = 6
MAX_STEPS = 30
ROWS_PER_STEP = 4
FIRST_RATE = 0.5
LAST_RATE = 0.12
SLOPE_MEMORY = 0.5
SIZE_MEMORY = 0.8
DAMPING = 0.5


@dataclass(frozen=True, kw_only=True)
class Surrogate:
    """Its arrays are (members, scenarios, points). A scenario is one guess at the true scores of the supposed runs."""

    kernel: Kernel
    scale: Scale
    known: Points  # The finished runs, and then the supposed ones.
    whitener: np.ndarray  # The inverse of the Cholesky factor of their covariance.
    whitened: np.ndarray  # Their scores, times that.

    def predict(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of the true score. The second is the same in every scenario."""
        mean, spread, _ = self._predict(points)
        return mean, spread

    def predict_measured(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """The same, with the noise."""
        mean, spread = self.predict(points)
        return mean, np.sqrt(spread**2 + self.kernel.noise)

    def suppose(self, point: Points, rng: np.random.Generator) -> tuple["Surrogate", np.ndarray]:
        """Draw one run's true score in each scenario. It gives the surrogate that knows them, and those scores."""
        mean, spread, projection = self._predict(point)
        n_members, n_known, _ = self.whitener.shape
        half = rng.standard_normal((n_members, SCENARIOS // 2, 1))
        draws = np.concatenate([half, -half], axis=1)
        whitener = np.zeros((n_members, n_known + 1, n_known + 1))
        whitener[:, :-1, :-1] = self.whitener
        whitener[:, -1:, :-1] = -projection.mT @ self.whitener / spread
        whitener[:, -1:, -1:] = 1 / spread
        known = Points(**{name: np.vstack([rows, getattr(point, name)]) for name, rows in vars(self.known).items()})
        whitened = np.concatenate([self.whitened, draws], axis=2)
        return replace(self, known=known, whitener=whitener, whitened=whitened), mean + spread * draws

    def _predict(self, points: Points) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        projection = self.whitener @ self.kernel.between(self.known, points)
        explained = np.einsum("mkp,mkp->mp", projection, projection)[:, None]
        spread = np.sqrt(np.maximum(self.kernel.variance(points) - explained, 0) + JITTER)
        return self.whitened @ projection, spread, projection


def members_for(n_rows: int) -> int:
    """An even number, since members are drawn in opposite pairs."""
    return 2 * (int(np.clip(MEMBER_ROWS // n_rows, MIN_MEMBERS, MAX_MEMBERS)) // 2)


def learn_surrogate(
    points: Points, results: np.ndarray, *, n_factors: int, n_members: int, rng: np.random.Generator
) -> Surrogate:
    """The results must not all be equal."""
    shares = evened(results)
    kernel = _climb(points, shares, n_factors=n_factors, n_members=n_members, rng=rng)
    scores, _ = bent(shares, kernel.bends)
    whitener = np.linalg.inv(np.linalg.cholesky(kernel.between(points, points) + kernel.noise_among(len(results))))
    distinct, firsts = np.unique(results, return_index=True)
    return Surrogate(
        kernel=kernel,
        scale=Scale(distinct, scores[:, firsts]),
        known=points,
        whitener=whitener,
        whitened=np.repeat(scores[:, None] @ whitener.mT, SCENARIOS, axis=1),
    )


def _climb(points: Points, shares: np.ndarray, *, n_factors: int, n_members: int, rng: np.random.Generator) -> Kernel:
    sizes = block_sizes(points)
    ends = np.cumsum(list(sizes.values())).tolist()
    blocks = {name: slice(end - size, end) for (name, size), end in zip(sizes.items(), ends, strict=True)}
    prior_sds = np.repeat([PRIOR_SDS[name] for name in sizes], list(sizes.values()))

    def kernel_at(position: np.ndarray) -> Kernel:
        parameters = position * prior_sds
        return Kernel({name: parameters[:, block] for name, block in blocks.items()}, n_factors)

    half = CENTRE_SPREAD * rng.standard_normal((n_members // 2, len(prior_sds)))
    centres = np.vstack([half, -half])
    position = centres.copy()
    usual_slope = np.zeros_like(position)
    usual_square = np.zeros_like(position)
    n_steps = min(MIN_STEPS + len(shares) // ROWS_PER_STEP, MAX_STEPS)
    for step, rate in enumerate(np.linspace(FIRST_RATE, LAST_RATE, n_steps), start=1):
        slopes = kernel_at(position).slopes(points, shares)
        slope = np.hstack([slopes[name] for name in blocks]) * prior_sds - (position - centres)
        usual_slope += (1 - SLOPE_MEMORY) * (slope - usual_slope)
        usual_square += (1 - SIZE_MEMORY) * (slope**2 - usual_square)
        size = np.sqrt(usual_square / (1 - SIZE_MEMORY**step))
        position += rate * usual_slope / (1 - SLOPE_MEMORY**step) / (size + DAMPING)
    return kernel_at(position)
