"""What could make a score look better than next month's batches will bear out."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from millsight.dataset.association import category_r2, correlations
from millsight.dataset.dataset import Dataset
from millsight.dataset.grouping import column_hashes, row_hashes
from millsight.dataset.kinds import could_be_names
from millsight.dataset.leaks import find_leaks
from millsight.findings import Finding, Remedy
from millsight.names import MAX_LISTED_COLUMNS, column_remedies
from millsight.preparation.mixtures import find_mixtures
from millsight.wording import compact, listing

STRONGEST_INPUTS = 5
# A correlation counts if it is this large, and also this many standard errors of 1 / √rows.
MIX_STANDARD_ERRORS = 3
DRIFT_CORRELATION = 0.5
DRIFT_STANDARD_ERRORS = 4
BLANK_CORRELATION = 0.25
BLANK_STANDARD_ERRORS = 3.5

MIN_MIXED_INPUTS = 3
EXACT_DECIMALS = 10  # So that a column that is constant within each category is exactly zero there.
PERIODS = 5
DRIFT_R2 = 0.005
DRIFT_R2_TIMES_ROWS = 10
MIN_SWEEP_INPUTS = 3
MAX_SWEEP_INPUTS = 30
MIN_RUNS = 10
ROWS_PER_WILD_TARGET = 100
WILD_DISTANCE_IN_RANGES = 3


def run_checks(data: Dataset, *, trusted: Collection[str], categories: pd.DataFrame) -> list[Finding]:
    """All findings about the inputs. `trusted` inputs never block; `categories` may explain a product mix."""
    y = data.task.signal(data.y)
    numbers = data.X.select_dtypes("number")
    values = np.asfortranarray(numbers.to_numpy())
    r = pd.Series(correlations(values, y), index=numbers.columns)
    return [
        *find_leaks(data, values, r=r, trusted=trusted),
        _strongest(data.X, r, y),
        *_fixed_totals(values, numbers.columns),
        *_product_mix(numbers, y, r=r, categories=categories),
        *_drift(data, values, numbers.columns),
        *_informative_blanks(data.X, y),
        *_sweep(data),
        *_runs(data, trusted),
        *_wild_targets(data),
    ]


def _strongest(X: pd.DataFrame, r: pd.Series, y: np.ndarray) -> Finding:
    """A category's r is the root of its R²."""
    r_by_input = r.to_dict() | {name: np.sqrt(max(category_r2(X[name], y), 0)) for name in X if name not in r.index}
    names = sorted(r_by_input, key=lambda name: (-abs(r_by_input[name]), name))[:STRONGEST_INPUTS]
    shown = ", ".join(f"{name!r} (r = {r_by_input[name]:.2f})" for name in names)
    return Finding(
        "strongest",
        f"The strongest single inputs are {shown}.",
        "Is each known before the result is?",
        columns=tuple(names),
        remedies=column_remedies("If not", "data.outcomes", names),
    )


def _fixed_totals(values: np.ndarray, names: pd.Index) -> list[Finding]:
    findings = []
    for mixture in find_mixtures(values, np.ones(len(names), dtype=bool)):
        parts = tuple(names[mixture.parts])
        message = f"{listing(parts, MAX_LISTED_COLUMNS)} add up to a fixed total of {compact(mixture.total)}."
        misses = np.count_nonzero(mixture.departure(values) > 1)
        if misses:
            message += f" {misses:,} of {len(values):,} rows miss it, so check those for typing errors."
        advice = "The model learns from their proportions, and a new row with another total is out of range."
        findings.append(Finding("fixed_total", message, advice, columns=parts))
    return findings


def _product_mix(numbers: pd.DataFrame, y: np.ndarray, *, r: pd.Series, categories: pd.DataFrame) -> list[Finding]:
    """Most of the strongest correlations halve within a category."""
    strongest = r.abs().nlargest(STRONGEST_INPUTS)
    strongest = strongest[strongest > MIX_STANDARD_ERRORS / np.sqrt(len(y))]
    if len(strongest) < MIN_MIXED_INPUTS or categories.columns.empty:
        return []
    inputs_and_target = pd.DataFrame(np.column_stack([numbers[strongest.index], y]))
    halved = {}
    for name, category in categories.items():
        means = inputs_and_target.groupby(pd.factorize(category)[0]).transform("mean")
        within = (inputs_and_target - means).round(EXACT_DECIMALS).to_numpy()
        r_within = correlations(within[:, :-1], within[:, -1])
        halved[name] = strongest.index[np.abs(r_within) < strongest / 2].tolist()
    name = max(halved, key=lambda name: len(halved[name]))
    if len(halved[name]) < MIN_MIXED_INPUTS:
        return []
    message = f"Product mix: within each {name!r}, the correlations of {listing(halved[name])} fall by half or more."
    advice = "They may only tell the products apart, so changing them need not change the result."
    return [Finding("product_mix", message, advice, columns=(name, *halved[name]))]


def _drift(data: Dataset, values: np.ndarray, names: pd.Index) -> list[Finding]:
    if data.times is None:
        return []
    y = data.task.signal(data.y)
    rank = pd.Series(data.times).rank(method="min").to_numpy() - 1
    period = pd.Series(rank * PERIODS // len(rank))
    signs = []
    if category_r2(period, y) > max(DRIFT_R2, DRIFT_R2_TIMES_ROWS / len(y)):
        measure = "defect rate" if data.task.is_classification else "mean target"
        means = ", ".join(compact(mean, digits=3) for mean in pd.Series(y).groupby(period).mean())
        signs.append(f"the {measure} by period is {means}")
    needed = max(DRIFT_CORRELATION, DRIFT_STANDARD_ERRORS / np.sqrt(len(y)))
    moving = tuple(names[np.abs(correlations(values, rank)) > needed])
    if moving:
        signs.append(f"{listing(moving)} move with time")
    if not signs:
        return []
    advice = "Trust forward validation over shuffled folds, and retrain as new batches arrive."
    return [Finding("drift", f"Drift: {'; '.join(signs)}.", advice, columns=moving)]


def _informative_blanks(X: pd.DataFrame, y: np.ndarray) -> list[Finding]:
    blank = X.isna()
    blank = blank.loc[:, blank.any()]
    r = correlations(np.asfortranarray(blank.to_numpy(dtype=float)), y)
    needed = max(BLANK_CORRELATION, BLANK_STANDARD_ERRORS / np.sqrt(len(y)))
    names = tuple(blank.columns[np.abs(r) > needed])
    if not names:
        return []
    message = f"Whether a cell is blank says something about the target, in {listing(names)}."
    remedies = column_remedies("If they were left blank because of the result", "data.ignore", names)
    return [Finding("informative_blanks", message, columns=names, remedies=remedies)]


def _sweep(data: Dataset) -> list[Finding]:
    """Rows that are identical but for one column. A factorial design looks the same, so this only suggests."""
    if data.group_column or not MIN_SWEEP_INPUTS <= data.X.shape[1] <= MAX_SWEEP_INPUTS:
        return []
    hashes = row_hashes(data.X)
    settings_without = {
        name: len(pd.unique(hashes - column_hashes(column, position)))
        for position, (name, column) in enumerate(data.X.items())
    }
    name = min(settings_without, key=settings_without.__getitem__)
    if settings_without[name] > len(pd.unique(hashes)) / 2:
        return []
    message = f"The rows are {settings_without[name]:,} settings, each tried at several values of {name!r}."
    purpose = "To score new settings instead of new values of it, add a column that names the setting"
    return [Finding("sweep", message, columns=(name,), remedies=(Remedy(purpose, "data.group", placeholder="COLUMN"),))]


def _runs(data: Dataset, trusted: Collection[str]) -> list[Finding]:
    """Many values, each on one unbroken run of rows: lots under any name, or a sorted setting, so only a suggestion."""
    if data.group_column:
        return []
    names = tuple(name for name, column in data.X.items() if name not in trusted and _is_in_runs(column))
    if not names:
        return []
    message = f"Each value of {listing(names)} is on one run of rows and never comes back, as a lot's number does."
    as_lots = column_remedies("If it names lots", "data.group", names)
    as_periods = column_remedies("If periods", "data.time", names)
    return [Finding("runs", message, columns=names, remedies=as_lots + as_periods)]


def _is_in_runs(column: pd.Series) -> bool:
    if not could_be_names(column):
        return False
    codes, distinct = pd.factorize(column.dropna())
    return MIN_RUNS <= len(distinct) <= len(codes) / 2 and bool((np.diff(codes) >= 0).all())


def _wild_targets(data: Dataset) -> list[Finding]:
    """A few targets far beyond all the others, as after a slipped decimal mark."""
    if data.task.is_classification:
        return []
    most_wild = max(1, len(data.y) // ROWS_PER_WILD_TARGET)
    low, high = np.sort(data.y)[[most_wild, -most_wild - 1]]
    margin = WILD_DISTANCE_IN_RANGES * (high - low)
    wild = data.y[(data.y < low - margin) | (data.y > high + margin)]
    if low == high or not len(wild):
        return []
    message = (
        f"{data.target!r} is nearly always from {compact(low)} to {compact(high)}, but also {listing(wild.tolist())}."
    )
    advice = "So few such rows sway the model and its scores. If they are slips, correct or empty them."
    return [Finding("wild_target", message, advice, columns=(data.target,))]
