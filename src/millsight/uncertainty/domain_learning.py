"""Learn a model's domain: describe the training rows' region, and set its limits from rows held out in turn."""

from dataclasses import replace

import numpy as np

from millsight.evaluation.splits import Folds, Split
from millsight.preparation.encoder import Encoder
from millsight.uncertainty.domain import Domain
from millsight.uncertainty.intervals import conformal_quantile
from millsight.uncertainty.region import Neighbours, Ranges, Region, Relations, Signals, standardise

# The limits.
UNFLAGGED_SHARE = 0.99  # Of ordinary new rows.
N_FOLDS = 10
MAX_TESTED_ROWS = 5000
MIN_USUAL_SIGNALS = Signals(range_excess=0.05, pair_residual=1.0, joint_residual=1.0, distance=0.5)
WIDENING_GROUPS = 8.0  # Limits widen by this over the number of groups, since a few groups show few extremes.
MAX_STRAY_BLANK_SHARE = 0.002  # Of ordinary rows, that may be flagged for a blank.

# A few wild columns must not hide faults in the others, so these are flagged whatever the held-out rows say.
MAX_RANGE_EXCESS = 0.49  # In `Ranges.units`.
MAX_PAIR_RESIDUAL_RATIO = 1.75  # To training's worst, if the residual is also over a standard deviation.
# In a wide table both ease by a power of its width, since each column is another chance of a false alarm.
WIDE_COLUMNS = 50
RANGE_EASING_POWER = 0.32
PAIR_EASING_POWER = 0.25
# The most important inputs get no easing, however they spike.
MIN_STRICT_INPUTS = 15
MAX_STRICT_ALARM_SHARE = 0.008  # More inputs get none, while they flag no more than this share of ordinary rows.

# The region.
MAX_NEIGHBOUR_ROWS = 1000
TAIL_SHARE = 0.05  # Of a column's rows, at each end.
LONG_TAIL_SHARE = 0.5  # A tail that covers more of the range than this belongs to a column that spikes.
MIN_BULK_SPREAD = 1e-4
PAIR_RIDGE = 1e-4
JOINT_RIDGE = 1e-3
MIN_ROWS_PER_COLUMN = 4  # To regress a column on all the others.
MIN_RELATED_SPREAD = 0.5  # A column that varies has a spread of 1, and one that is constant in its bulk has none.
MAX_UNEXPLAINED_SHARE = 0.5  # Of a column's variance, for its relation to be worth watching.
WORST_RESIDUAL_QUANTILE = 0.995
MIN_WORST_RESIDUAL = 0.1  # In standard deviations.


def learn_domain(
    encoder: Encoder, codes: np.ndarray, *, groups: np.ndarray | None = None, importance: np.ndarray | None = None
) -> Domain:
    """Limits come from groups held out in turn, so that they suit new rows however many the columns.

    `importance` says how much the model relies on each input.
    """
    matrix = encoder.expand(codes)
    splits = _splits(len(codes), groups)
    signals = []
    is_far = []
    for train, test in splits:
        fold_region = _describe(encoder, codes[train], matrix[train])
        signals.append(fold_region.signals(codes[test], matrix[test]))
        strict_ranges = replace(fold_region.ranges, units=fold_region.ranges.spans)
        is_far.append(strict_ranges.excess(codes[test]) > MAX_RANGE_EXCESS)

    n_groups = len(codes) if groups is None else len(np.unique(groups))
    relative_width = max(1, codes.shape[1] / WIDE_COLUMNS)
    limits = _limits(np.concatenate(signals), n_groups=n_groups, relative_width=relative_width)
    region = _describe(encoder, codes, matrix, pair_limit=limits.pair_residual / relative_width**PAIR_EASING_POWER)
    if importance is not None:
        strict = _strict_inputs(np.where(encoder.categorical, 0, importance), np.concatenate(is_far))
        region = replace(region, ranges=_tightened(region.ranges, strict, limit=limits.range_excess))
    never_blank = _never_blank(np.isnan(codes), splits)
    return Domain(region=region, limits=limits, never_blank=never_blank, mixtures=encoder.mixtures)


def _splits(n_rows: int, groups: np.ndarray | None) -> list[Split]:
    """Only as many grouped folds as it takes to test `MAX_TESTED_ROWS`."""
    splits = []
    n_tested = 0
    for train, test in Folds("kfold", N_FOLDS).split(np.zeros(n_rows), is_classification=False, groups=groups):
        if n_tested < MAX_TESTED_ROWS:
            splits.append((train, test[:MAX_TESTED_ROWS]))
            n_tested += len(test)
    return splits


def _limits(signals: np.ndarray, *, n_groups: int, relative_width: float) -> Signals:
    """Each signal's usual held-out size, times one factor that leaves most rows under all four limits at once."""
    is_finite = np.isfinite(signals).all(axis=1)  # The other rows hold a category that their fold never saw.
    ordinary = signals[is_finite] if is_finite.any() else np.nan_to_num(signals, posinf=0)
    usual = np.maximum(np.quantile(ordinary, UNFLAGGED_SHARE, axis=0), MIN_USUAL_SIGNALS)
    largest = (ordinary / usual).max(axis=1)
    factor = max(conformal_quantile(np.sort(largest), UNFLAGGED_SHARE), 1.0)
    limits = Signals(*(usual * factor))

    widening = 1 + WIDENING_GROUPS / n_groups
    return Signals(
        range_excess=min(limits.range_excess * widening, MAX_RANGE_EXCESS * relative_width**RANGE_EASING_POWER),
        pair_residual=limits.pair_residual,
        joint_residual=limits.joint_residual * widening,
        distance=limits.distance * widening,
    )


def _strict_inputs(importance: np.ndarray, is_far: np.ndarray) -> np.ndarray:
    """The most important inputs. `is_far` marks the held-out cells that a range with no easing would flag."""
    order = np.argsort(-importance, kind="stable")[: np.count_nonzero(importance)]
    alarm_shares = np.logical_or.accumulate(is_far[:, order], axis=1).mean(axis=0)
    n_affordable = np.count_nonzero(alarm_shares <= MAX_STRICT_ALARM_SHARE)
    return order[: max(MIN_STRICT_INPUTS, int(n_affordable))]


def _tightened(ranges: Ranges, inputs: np.ndarray, *, limit: float) -> Ranges:
    """With units in which these inputs reach the limit by `MAX_RANGE_EXCESS` of their span, at the latest."""
    strict_units = ranges.spans * MAX_RANGE_EXCESS / limit
    units = ranges.units.copy()
    units[:, inputs] = np.minimum(units, strict_units)[:, inputs]
    return replace(ranges, units=units)


def _never_blank(is_blank: np.ndarray, splits: list[Split]) -> np.ndarray:
    """The complete columns; or none, where held-out rows often bring a column's first blank, as new rows will too."""
    has_first_blank = []
    for train, test in splits:
        was_complete = ~is_blank[train].any(axis=0)
        has_first_blank.append((is_blank[test] & was_complete).any(axis=1))
    if np.concatenate(has_first_blank).mean() > MAX_STRAY_BLANK_SHARE:
        return np.zeros(is_blank.shape[1], dtype=bool)
    return is_blank.sum(axis=0) == 0


def _describe(encoder: Encoder, codes: np.ndarray, matrix: np.ndarray, *, pair_limit: float = 1.0) -> Region:
    is_number = ~encoder.categorical[encoder.input_of_column]
    centre = matrix.mean(axis=0)
    spread = np.where(is_number & (np.ptp(matrix, axis=0) > 0), matrix.std(axis=0), 1.0)
    z = standardise(matrix, centre=centre, spread=spread)
    return Region(
        ranges=_ranges(encoder, codes),
        relations=_relations(z, is_number, pair_limit=pair_limit),
        neighbours=Neighbours(centre=centre, spread=spread, rows=_distinct_sample(z)),
    )


def _ranges(encoder: Encoder, codes: np.ndarray) -> Ranges:
    filled = np.where(np.isfinite(codes), codes, encoder.fill)
    least, bulk_low, bulk_high, most = np.quantile(filled, [0, TAIL_SHARE, 1 - TAIL_SHARE, 1], axis=0)
    span = np.where(most > least, most - least, 1.0)
    tails = np.array([bulk_low - least, most - bulk_high])
    return Ranges(
        low=np.where(encoder.categorical, -np.inf, least),
        high=np.where(encoder.categorical, encoder.widths - 1, most),
        units=span * np.maximum(tails / (LONG_TAIL_SHARE * span), 1) ** 2,
    )


def _distinct_sample(z: np.ndarray) -> np.ndarray:
    """Rows are told apart by a random projection, which is quicker than comparing them."""
    projection = z @ np.random.default_rng(0).normal(size=z.shape[1])
    _, firsts = np.unique(projection, return_index=True)
    distinct = z[np.sort(firsts)]
    return np.random.default_rng(0).permutation(distinct)[:MAX_NEIGHBOUR_ROWS]


def _relations(z: np.ndarray, is_number: np.ndarray, *, pair_limit: float) -> Relations:
    quantiles = np.quantile(z, [TAIL_SHARE, 1 - TAIL_SHARE], axis=0)
    bulk_low, bulk_high = np.where(is_number, quantiles, [[-1], [1]])  # A category's columns are not clipped.
    bulk = z.clip(bulk_low, bulk_high)
    mean = bulk.mean(axis=0)
    spread = np.maximum(bulk.std(axis=0), MIN_BULK_SPREAD)
    weights, n_pairs = _residual_weights((bulk - mean) / spread, is_number, pair_limit=pair_limit)
    return Relations(
        bulk_low=bulk_low.astype(np.float32),
        bulk_high=bulk_high.astype(np.float32),
        bulk_mean=mean.astype(np.float32),
        residual_weights=(weights / spread[:, None]).astype(np.float32),
        n_pairs=n_pairs,
    )


def _residual_weights(z: np.ndarray, is_number: np.ndarray, *, pair_limit: float) -> tuple[np.ndarray, int]:
    """Regress each number on its closest partner and, given rows enough, on all the other columns.

    Gives the weights of the relations that hold, scaled by their worst residuals, and how many of those are pairs.
    """
    n_rows, n_columns = z.shape
    moments = z.T @ z / n_rows + PAIR_RIDGE * np.eye(n_columns)
    weights = _pair_weights(moments)
    can_relate = is_number & (np.sqrt(moments.diagonal()) > MIN_RELATED_SPREAD)
    if n_columns > 2 and n_rows >= MIN_ROWS_PER_COLUMN * n_columns:
        precision = np.linalg.inv(moments + JOINT_RIDGE * np.eye(n_columns))
        weights = np.hstack([weights, precision / precision.diagonal()])
        can_relate = np.tile(can_relate, 2)

    residuals = np.abs(z @ weights)
    holds = can_relate & (np.square(residuals).mean(axis=0) < MAX_UNEXPLAINED_SHARE)
    n_pairs = int(holds[:n_columns].sum())
    worst = np.maximum(np.quantile(residuals[:, holds], WORST_RESIDUAL_QUANTILE, axis=0), MIN_WORST_RESIDUAL)
    always_flagged = np.maximum(MAX_PAIR_RESIDUAL_RATIO * worst[:n_pairs], 1)
    worst[:n_pairs] = np.minimum(worst[:n_pairs], always_flagged / pair_limit)
    return weights[:, holds] / worst, n_pairs


def _pair_weights(moments: np.ndarray) -> np.ndarray:
    """(columns, columns): each gives a column's residual against the one that it correlates with most."""
    columns = np.arange(len(moments))
    spread = np.sqrt(moments.diagonal())
    correlations = moments / np.outer(spread, spread)
    partner = np.abs(correlations - np.eye(len(moments))).argmax(axis=0)
    slopes = moments[partner, columns] / moments[partner, partner]
    weights = np.eye(len(moments))
    weights[partner, columns] -= np.where(partner == columns, 0, slopes)
    return weights
