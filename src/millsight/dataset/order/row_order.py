"""Whether the rows of a table without dates are in the order in which they were made."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.dataset.dataset import ROW_ORDER
from millsight.dataset.order.sorting import (
    in_alphabetical_blocks,
    is_grid,
    sorted_blocks,
    sorted_by_target,
    without_periods,
)
from millsight.dataset.order.trial_model import fit_trial_model, standardised_columns
from millsight.findings import Finding, Remedy
from millsight.tables.blanks.effects import stretches

MIN_ROWS = 30
MIN_RUNS = 12  # Unbroken runs of one lot, or single rows.
CHUNKS = 50  # A long table is judged on this many evenly spread chunks of neighbouring rows.
CHUNK_ROWS = 8
MAX_SORT_CHECK_ROWS = 5000
PARTS = 5  # That are held out in turn.
PERMUTATIONS = 999
ALPHA = 0.006  # For each of the two tests of alike errors.
STRICT_ALPHA = 0.0015  # The same, where stretches score no worse than mixed rows.
WORSE_RMSE_RATIO = 1.05  # On stretches, over mixed rows.
MUCH_WORSE_RMSE_RATIO = 1.2
MUCH_WORSE_R2_DROP = 0.2
WANDERING_CORRELATION = 0.8  # Between an input's neighbouring values.
MAX_WANDERING_REPEATS = 0.25  # The share of neighbours that are equal.
MIN_WANDERING_INPUTS = 2
FLOAT_ERROR = 1e-12
LOOKS_LIKE_TIME = Finding(
    "row_order",
    "The rows look to be in time order, since neighbours are more alike than chance allows. So later rows are "
    "predicted from earlier ones only, as in production.",
    remedies=(Remedy("If the order is not time", "data.time", "none"),),
)


@dataclass(frozen=True, kw_only=True)
class OrderEvidence:
    """What a quick model shows about the order of the rows."""

    is_time: bool
    mixed_r2: float  # With held-out rows drawn from all over the table.
    stretch_r2: float  # With unbroken stretches of the table held out.

    @property
    def scores_differ(self) -> bool:
        """Whether stretches score so much worse that the user should hear of it."""
        r2_drop = self.mixed_r2 - max(self.stretch_r2, 0)
        rmse_ratio = np.sqrt((1 - self.stretch_r2) / (1 - self.mixed_r2))
        return bool(r2_drop >= MUCH_WORSE_R2_DROP and rmse_ratio >= MUCH_WORSE_RMSE_RATIO)


def weigh_order(X: pd.DataFrame, y: np.ndarray, *, groups: np.ndarray, others: pd.DataFrame) -> OrderEvidence | None:
    """The evidence, or None if the rows are too few or are sorted by the target.

    `others` holds columns that are no inputs, but by which the table may have been sorted.
    """
    if len(y) < MIN_ROWS or sorted_by_target(y):
        return None
    inputs = without_periods(X)  # A model could read the drift off them, and leave errors that show none.
    rows = stretches(len(y), number=CHUNKS, length=CHUNK_ROWS)
    matrix = standardised_columns(inputs.iloc[rows])
    lots, distinct_lots = pd.factorize(groups[rows])
    if not matrix.size or np.ptp(y[rows]) == 0 or len(distinct_lots) < PARTS:
        return None

    model = fit_trial_model(matrix, y[rows], lots)
    mixed_parts = np.random.default_rng(0).permutation(len(distinct_lots))[lots] % PARTS
    stretch_parts = np.arange(len(rows)) * PARTS // len(rows)
    mixed_mse = np.square(model.errors(mixed_parts)).mean()
    stretch_mse = np.square(model.errors(stretch_parts)).mean()
    errors = model.errors(lots)
    rmse_ratio = np.sqrt(stretch_mse / np.square(errors).mean())
    alpha = ALPHA if rmse_ratio >= WORSE_RMSE_RATIO else STRICT_ALPHA

    def looks_like_time(blocks: np.ndarray) -> bool:
        return _p_of_likeness(errors, lots, blocks) <= alpha or _inputs_wander(matrix, lots, blocks)

    is_time = looks_like_time(np.zeros(len(rows), dtype=int))
    if is_time:  # Looking for a sort takes longer, so it comes second.
        blocks = sorted_blocks(pd.concat([inputs, without_periods(others)], axis=1))
        is_time = blocks is not None and not is_grid(inputs.head(MAX_SORT_CHECK_ROWS)) and looks_like_time(blocks[rows])
    return OrderEvidence(is_time=is_time, mixed_r2=1 - mixed_mse, stretch_r2=1 - stretch_mse)


def times_by_position(X: pd.DataFrame, counters: pd.DataFrame) -> np.ndarray:
    """Each row's time, from its place in the table. `counters` are its identifiers and lots."""
    position = np.arange(len(X), dtype=float)
    for _, counter in counters.select_dtypes("number").items():
        if counter.dropna().is_monotonic_decreasing and counter.nunique() > PARTS:  # The newest row is on top.
            return position[::-1].copy()
    blocks = in_alphabetical_blocks(without_periods(X))
    if blocks is None:
        return position
    return pd.Series(position).groupby(blocks).rank(pct=True).to_numpy()


def stretch_findings(evidence: OrderEvidence) -> list[Finding]:
    """What to tell the user where the order is not taken as time."""
    if not (evidence.is_time or evidence.scores_differ):
        return []
    message = (
        "The scores hold for new rows like those all through this table. Expect less on rows of a new kind or a later "
        f"period: a quick model's R² is {evidence.mixed_r2:z.2f} on rows picked from all over the table, and "
        f"{evidence.stretch_r2:z.2f} on a whole stretch of it that the model has not seen."
    )
    remedy = Remedy("If the rows are in time order", "data.time", ROW_ORDER)
    return [Finding("stretches", message, remedies=(remedy,))]


def _p_of_likeness(errors: np.ndarray, lots: np.ndarray, blocks: np.ndarray) -> float:
    """The lesser of two permutation p-values: that neighbouring runs' errors are alike, and that they drift slowly."""
    starts_a_run = np.r_[True, (np.diff(lots) != 0) | (np.diff(blocks) != 0)]
    if starts_a_run.sum() < MIN_RUNS:
        return 1.0
    run = starts_a_run.cumsum()
    block = pd.factorize(blocks[starts_a_run])[0]
    ranks = pd.Series(errors).groupby(run).mean().rank()
    centred = (ranks - ranks.groupby(block).transform("mean")).to_numpy()
    keys = np.random.default_rng(0).random((PERMUTATIONS, len(centred))) + block  # Each block is shuffled alone.
    series = np.vstack([centred, centred[keys.argsort(axis=1)]])
    neighbours = (series[:, 1:] * series[:, :-1]).sum(axis=1)
    drift = np.square(series.cumsum(axis=1)).sum(axis=1)
    return float(min(np.mean(statistic >= statistic[0]) for statistic in (neighbours, drift)))


def _inputs_wander(matrix: np.ndarray, lots: np.ndarray, blocks: np.ndarray) -> bool:
    """Whether several inputs move a little from each row to the next, as sensors do and sorted settings do not."""
    centred = matrix - pd.DataFrame(matrix).groupby(blocks).transform("mean").to_numpy()
    steps = np.diff(centred, axis=0)[np.diff(lots) != 0]
    correlation = 1 - np.square(steps).mean(axis=0) / (2 * centred.var(axis=0) + FLOAT_ERROR)
    repeats = (np.abs(steps) < FLOAT_ERROR).mean(axis=0)
    wandering = (correlation > WANDERING_CORRELATION) & (repeats < MAX_WANDERING_REPEATS)
    return bool(wandering.sum() >= MIN_WANDERING_INPUTS)
