"""Whether a table of settings follows a plan. Only the settings are looked at, and never a result."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import chdtr

from millsight.dataset.grouping import row_hashes
from millsight.dataset.target import MIN_RUNS
from millsight.preparation.mixtures import find_mixtures

MAX_RUNS = 300
MAX_SETTINGS = 130  # With more, the blend has rows enough, and can follow shapes that a polynomial cannot.
MAX_FINE_SETTINGS = 64  # The same, where a factor has many levels.
MAX_COARSE_LEVELS = 5
MAX_LEVELS = 8
MAX_LOST_SHARE = 0.1  # Of the runs.
MAX_ADDED_RUNS = 5  # Under a whole plan, such as those that confirm its best setting.
MAX_CORRELATION_PER_LOST_SHARE = 2.5
MAX_CHANCE = 1e-3  # That factors which were set independently at random are so nearly orthogonal.
MIN_SHARE_ON_AN_EDGE = 0.6  # Of a mixture's settings.
MAX_BLEND_REPLICATES = 6
MAX_LEVELS_PER_SETTING = 0.7  # Of a part.
MAX_HYPERCUBE_RUNS = 20
MAX_STEP_RANGE = 0.3  # As a share of the mean step.
MAX_ROUNDING_STEPS = 0.4  # How far a level may lie from its even place, as when it is rounded to a dial's marks.
CENTRE_TOLERANCE = 0.02  # As a share of the range.


def mixture_parts(X: pd.DataFrame) -> tuple[str, ...]:
    """The columns that add up to a fixed total in every row."""
    numbers = X.select_dtypes("number")
    values = numbers.to_numpy(dtype=float)
    for mixture in find_mixtures(values, np.ones(values.shape[1], dtype=bool)):
        if (mixture.departure(values) <= 1).all():
            return tuple(numbers.columns[mixture.parts])
    return ()


def has_few_levels(column: pd.Series) -> bool:
    """Whether it could be a factor of a classical plan."""
    return not column.hasnans and 2 <= column.nunique() <= min(MAX_LEVELS, len(column) / 2 + 1)


def count_settings(X: pd.DataFrame) -> int:
    """How many of the rows differ."""
    return len(np.unique(row_hashes(X)))


def follows_a_plan(X: pd.DataFrame, *, is_whole: bool = False) -> bool:
    """Whether the rows are a factorial, screening, surface or mixture design, or a small Latin hypercube.

    A few runs may have been lost, unless it must be whole.
    """
    if X.empty or len(X) > MAX_RUNS or X.isna().any(axis=None):
        return False
    is_coarse = X.nunique().max() <= MAX_COARSE_LEVELS
    if count_settings(X) > (MAX_SETTINGS if is_coarse else MAX_FINE_SETTINGS):
        return False
    if parts := list(mixture_parts(X)):
        return _is_mixture_plan(X, parts)
    if not all(has_few_levels(column) for _, column in X.items()):
        return _is_small_hypercube(X)
    n_lost = 0 if is_whole else max(1, int(MAX_LOST_SHARE * len(X)))
    off_centre = X[~_at_centre(X)]
    return _is_evenly_replicated(off_centre, n_lost) and _is_balanced(X, n_lost) and _is_orthogonal(X, n_lost)


def starts_with_a_plan(X: pd.DataFrame) -> bool:
    """Whether the rows follow a plan, or are a whole one with a few later runs under it."""
    if follows_a_plan(X):
        return True
    if len(X) > MAX_HYPERCUBE_RUNS + MAX_ADDED_RUNS and X.nunique().median() > MAX_LEVELS + MAX_ADDED_RUNS:
        return False
    fewest = max(MIN_RUNS, len(X) - MAX_ADDED_RUNS)
    heads = (X.iloc[:n_rows] for n_rows in range(fewest, min(len(X), MAX_FINE_SETTINGS + 1)))
    return any(follows_a_plan(head, is_whole=True) for head in heads if count_settings(head) >= MIN_RUNS)


def _at_centre(X: pd.DataFrame) -> pd.Series:
    numbers = X.select_dtypes("number")
    if numbers.shape[1] < 2:
        return pd.Series(data=False, index=X.index)
    spread = numbers.max() - numbers.min()
    return ((numbers - numbers.median()).abs() <= CENTRE_TOLERANCE * spread).all(axis=1) & (numbers.nunique() > 2).all()


def _is_evenly_replicated(X: pd.DataFrame, n_lost: int) -> bool:
    """Whether the settings were run equally often, or some of them once more, as in an optimal plan."""
    counts = np.unique_counts(row_hashes(X)).counts
    usual = int(np.median(counts) + 0.5)
    return bool(np.ptp(counts) <= min(n_lost, 1) or (counts.max() == usual and np.sum(usual - counts) <= n_lost))


def _is_balanced(X: pd.DataFrame, n_lost: int) -> bool:
    """Whether each factor's levels were run as often as those opposite to them. An outermost one may be lost."""
    for _, column in X.items():
        counts = column.value_counts().sort_index().to_numpy()
        if column.dtype != float:
            gap = np.ptp(counts)
        else:
            padded = (counts, np.r_[0, counts], np.r_[counts, 0])
            gap = min(np.abs(one - one[::-1]).sum() / 2 for one in padded)
        if gap > n_lost:
            return False
    return True


def _is_orthogonal(X: pd.DataFrame, n_lost: int) -> bool:
    """Whether the factors are as uncorrelated as lost runs allow, or more so than chance would make them."""
    columns = [_centred_directions(column) for _, column in X.items()]
    pairs = [(first.T @ second).ravel() for first, second in combinations(columns, 2)]
    if not pairs:
        return True
    r = np.concatenate(pairs)
    if np.abs(r).max() < CENTRE_TOLERANCE or chdtr(len(r), len(X) * (r @ r)) < MAX_CHANCE:
        return True
    is_near = np.abs(r).max() <= MAX_CORRELATION_PER_LOST_SHARE * n_lost / len(X)
    return bool(is_near and _is_regular(X, n_lost))


def _is_regular(X: pd.DataFrame, n_lost: int) -> bool:
    """Whether a few more runs would make the settings their own mirror image in each pair of factors."""
    for first, second in combinations(X, 2):
        pairings = pd.crosstab(X[first], X[second]).to_numpy()
        mirrored = np.maximum.reduce([pairings, pairings[::-1], pairings[:, ::-1], pairings[::-1, ::-1]])
        if np.sum(mirrored - pairings) > n_lost:
            return False
    return True


def _centred_directions(column: pd.Series) -> np.ndarray:
    values = column.to_frame() if column.dtype == float else pd.get_dummies(column, drop_first=True, dtype=float)
    return np.linalg.qr((values - values.mean()).to_numpy())[0]


def _is_mixture_plan(X: pd.DataFrame, parts: list[str]) -> bool:
    """Most blends lie on an edge of their region, with few levels of each part, and none was made over and over."""
    blends = X[parts].drop_duplicates()
    is_least = blends == blends.min()
    is_most = blends == blends.max()
    return bool(
        len(blends) > len(parts)
        and (is_least | is_most).any(axis=1).mean() >= MIN_SHARE_ON_AN_EDGE
        and (np.maximum(is_least.sum(), is_most.sum()) > 1).all()
        and blends.nunique().mean() <= MAX_LEVELS_PER_SETTING * len(blends) + 1
        and np.unique_counts(row_hashes(X)).counts.max() <= MAX_BLEND_REPLICATES
        and all(has_few_levels(column) for _, column in X.drop(columns=parts).items())
    )


def _is_small_hypercube(X: pd.DataFrame) -> bool:
    fine = X[[name for name, column in X.items() if not has_few_levels(column)]]
    if len(X) > MAX_HYPERCUBE_RUNS or fine.shape[1] < 2 or (fine.dtypes != np.dtype(float)).any():
        return False
    levels = np.sort(fine.to_numpy(), axis=0)
    steps = np.diff(levels, axis=0)
    rounding = np.abs(levels - np.linspace(levels[0], levels[-1], len(X))).max(axis=0)
    step = steps.mean(axis=0)
    is_even = ((np.ptp(steps, axis=0) <= MAX_STEP_RANGE * step) | (rounding <= MAX_ROUNDING_STEPS * step)).all()
    return bool(is_even and np.linalg.matrix_rank(fine.rank().to_numpy() - (len(X) + 1) / 2) == fine.shape[1])
