"""Learn a monotone map of each column, which keeps a freak value from throwing a smooth model far off."""

import numpy as np

from millsight.forms import Warp

N_RANK_KNOTS = 33
MARGIN_SHARE_OF_RANGE = 0.25  # How far beyond its training range a column still counts.
LOG_OFFSETS = (0.003, 0.05)  # The least and the most gap from a logarithm's pole to the column, as shares of its range.
RANK_MAP = 1  # Its position among the `candidate_maps`.


def learn_warp(X: np.ndarray, rank_share: float) -> Warp:
    """Standardise a mixture of each column and its ranks. A constant column becomes zero."""
    ordered = np.sort(X.T, axis=1)
    knots = _knots(ordered, N_RANK_KNOTS if rank_share > 0 else 2)
    spreads = ordered.std(axis=1, keepdims=True)
    standard = (knots - ordered[:, :1]) / np.where(spreads > 0, spreads, 1)
    mixed = rank_share * _ranks(ordered, knots) + (1 - rank_share) * standard
    return _standardised(Warp(knots, mixed), ordered)


def candidate_maps(X: np.ndarray) -> list[Warp]:
    """Four standardised maps on the same knots: the values, the ranks, and logarithms from either end.

    Beyond the training range, the logarithms go on only as steeply as the values do.
    """
    ordered = np.sort(X.T, axis=1)
    knots = _knots(ordered, N_RANK_KNOTS)
    low = ordered[:, :1]
    spans = ordered[:, -1:] - low
    spans[spans == 0] = 1
    places = (knots - low) / spans
    inside = places.clip(0, 1)
    beyond = places - inside
    low_offsets = np.where(low > 0, (low / spans).clip(*LOG_OFFSETS), LOG_OFFSETS[1])  # Zero is the natural pole.
    from_low = np.log(inside + low_offsets) + beyond
    from_high = beyond - np.log(1 - inside + LOG_OFFSETS[1])
    candidates = (places, _ranks(ordered, knots), from_low, from_high)
    return [_standardised(Warp(knots, values), ordered) for values in candidates]


def _knots(ordered: np.ndarray, n_quantiles: int) -> np.ndarray:
    """For each sorted column, its quantiles between two margins."""
    quantiles = ordered[:, np.linspace(0, ordered.shape[1] - 1, n_quantiles).round().astype(int)]
    low, high = ordered[:, :1], ordered[:, -1:]
    margin = MARGIN_SHARE_OF_RANGE * (high - low)
    return np.hstack([low - margin, quantiles, high + margin])


def _ranks(ordered: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """The knots' mid-ranks, in standard deviations. They do not grow in the margins."""
    twice_mid_ranks = [
        column.searchsorted(quantiles) + column.searchsorted(quantiles, "right")
        for column, quantiles in zip(ordered, knots[:, 1:-1], strict=True)
    ]
    return np.pad(twice_mid_ranks, ((0, 0), (1, 1)), "edge") * np.sqrt(3) / ordered.shape[1]


def _standardised(warp: Warp, ordered: np.ndarray) -> Warp:
    """A column with two values gets a gap of one, so that a rare category is no farther off than a common one."""
    warped = warp(ordered.T)
    n_gaps = np.count_nonzero(np.diff(ordered), axis=1)
    spreads = np.where(n_gaps == 1, np.ptp(warped, axis=0), warped.std(axis=0))
    spreads[n_gaps == 0] = np.inf
    return Warp(warp.knots, (warp.values - warped.mean(axis=0)[:, None]) / spreads[:, None])
