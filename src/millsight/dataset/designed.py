"""The marks of a designed experiment: its bookkeeping columns, and factors that were set by its plan."""

import re

import numpy as np
import pandas as pd

from millsight.dataset.bounds import MAX_GRADES
from millsight.dataset.grouping import row_hashes
from millsight.dataset.kinds import could_be_names
from millsight.dataset.proposals import proposal_columns
from millsight.names import words
from millsight.tables.vocabulary import LABEL_WORDS

# As Minitab, JMP and Design-Expert write them, without spaces or case.
PLAN_COLUMNS = (
    r"(std|standard|run|random|test|trial)(order|seq|sequence)|(pt|point|space|build)type|cent(er|re)(pt|point)s?"
)
# These may also name a real input, so they count only where their values number the rows or the settings.
COUNTERS = r"std|runs?|trials?|exp(t|eriment)?|rep(licate|lication|etition|eat)?|blocks?|blk|wholeplots?|versuch"
SETTING_NAMES = r"treatments?|trt|pattern|combination|condition|setting|design|case"
MIN_SETTINGS = 4
MAX_SET_LEVELS = 12
MIN_ROWS_PER_LEVEL = 3
MAX_IMBALANCE = 1.5  # The commonest level's rows over the rarest's, which allows for lost runs.
MAX_CROSSED_CORRELATION = 0.1
MAX_FACTORS = 40
MIN_SURFACE_LEVELS = 3
MAX_STEP_RANGE = 0.25  # As a share of the mean step.
MAX_ASYMMETRY = 0.02  # As a share of the range.


def bookkeeping_columns(X: pd.DataFrame) -> list[str]:
    """The columns that number an experiment's runs, blocks or settings, and describe nothing that was done."""
    candidates = [name for name in X if _could_be_bookkeeping(name, X[name])]
    found = [name for name in candidates if _numbers_the_plan(name, X[name])]
    found += proposal_columns(X.columns)
    factors = X.drop(columns=found)
    if factors.shape[1] > MAX_FACTORS:
        return found
    for name in candidates:
        if name in factors and _labels_settings(X[name], factors.drop(columns=name)):
            found.append(name)
            factors = factors.drop(columns=name)
    return [name for name in X if name in found]


def is_run_number(name: str, column: pd.Series) -> bool:
    """Whether a bookkeeping column names runs that each have several rows, as a lot does."""
    is_named = bool(re.fullmatch(r"(run|trial|test|exp(t|eriment)?)s?(order)?", name_key(name)))
    return is_named and column.nunique() <= len(column) / 2


def is_set_factor(name: str, X: pd.DataFrame) -> bool:
    """Whether a plan set this column, so that it cannot have been made from the result, however well it predicts."""
    column = X[name]
    if column.hasnans:
        return False
    counts = column.value_counts()
    balanced = counts.max() <= MAX_IMBALANCE * counts.min()
    if column.dtype == float and balanced and len(counts) > 2 and _evenly_spaced(np.sort(counts.index)):
        return True
    if len(counts) > min(MAX_SET_LEVELS, len(column) / 2) or X.shape[1] > MAX_FACTORS:
        return False
    others = [other for _, other in X.drop(columns=name).items() if 1 < other.nunique() <= MAX_SET_LEVELS]
    if not others:
        return X.shape[1] == 1 and balanced and column.dtype == float
    crossed = [other for other in others if _crossed(column, other, balanced=balanced)]
    return len(crossed) > len(others) / 2


def could_be_set(name: str, X: pd.DataFrame) -> bool:
    """Whether a column has a few levels beside others that do, as in an experiment that lost some runs."""
    has_few_levels = X.nunique().between(2, min(MAX_GRADES, len(X) / MIN_ROWS_PER_LEVEL))
    return bool(has_few_levels[name] and has_few_levels.sum() > 1)


def name_key(name: str) -> str:
    """A name's words run together, without a last one such as `no` or `id`."""
    parts = words(name)
    if len(parts) > 1 and parts[-1] in LABEL_WORDS:
        parts.pop()
    return "".join(parts)


def _could_be_bookkeeping(name: str, column: pd.Series) -> bool:
    if column.dtype == float:
        return could_be_names(column)
    return bool(re.fullmatch(f"{PLAN_COLUMNS}|{COUNTERS}|{SETTING_NAMES}", name_key(name)))


def _numbers_the_plan(name: str, column: pd.Series) -> bool:
    key = name_key(name)
    return bool(re.fullmatch(PLAN_COLUMNS, key) or (re.fullmatch(COUNTERS, key) and _counts_up(column)))


def _counts_up(column: pd.Series) -> bool:
    """Whether the values are 1, 2, 3 and so on, perhaps as `Block 1`, with at most half of them left out."""
    values = pd.Series(column.dropna().unique())
    if column.dtype != float:
        values = pd.to_numeric(values.str.extract(r"^\D*(\d+)$")[0])
    return bool(not values.hasnans and values.min() >= 0 and values.max() <= 2 * len(values))


def _labels_settings(column: pd.Series, factors: pd.DataFrame) -> bool:
    """Whether each value stands for one combination of the other inputs that have fewer values than it has."""
    levels = column.nunique()
    is_named = bool(re.fullmatch(SETTING_NAMES, name_key(str(column.name))))
    if levels < MIN_SETTINGS:
        return False
    if not is_named and not (levels <= len(column) / 2 and column.min() == 1 and column.max() == levels):
        return False
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    varying = factors.loc[:, factors.nunique().between(2, levels - 1)]
    settled = varying.loc[:, varying.groupby(codes).nunique().max() == 1]
    if settled.shape[1] < 2:
        return False
    settings = len(pd.unique(row_hashes(settled)))
    return settings == levels or (is_named and settings >= levels / 2)


def _evenly_spaced(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return len(values) > MAX_SET_LEVELS and bool(np.ptp(steps) <= MAX_STEP_RANGE * steps.mean())


def _crossed(column: pd.Series, other: pd.Series, *, balanced: bool) -> bool:
    """Whether the two were varied independently: every pairing was run about equally often, or they are orthogonal."""
    pairings = pd.crosstab(column, other).to_numpy()
    if balanced and pairings.min() > 0 and np.ptp(pairings) <= 1:
        return True
    if column.dtype != float or other.dtype != float or min(pairings.shape) < MIN_SURFACE_LEVELS:
        return False
    return bool(abs(column.corr(other)) < MAX_CROSSED_CORRELATION and _symmetric(column) and _symmetric(other))


def _symmetric(column: pd.Series) -> bool:
    """Whether the levels lie evenly about their centre, as those of a response surface design do."""
    levels = np.sort(column.dropna().unique())
    counts = column.value_counts().sort_index().to_numpy()
    even = np.ptp(levels + levels[::-1]) <= MAX_ASYMMETRY * np.ptp(levels)
    return bool(even and np.abs(counts - counts[::-1]).max() <= 1)
