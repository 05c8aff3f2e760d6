"""Recognise a designed experiment, and set its table up to be analysed as one."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from millsight.dataset.dataset import Dataset, Experiment, Roles
from millsight.dataset.designed import PLAN_COLUMNS, is_run_number, name_key
from millsight.dataset.grouping import row_hashes
from millsight.dataset.plans import (
    MAX_FINE_SETTINGS,
    MAX_LEVELS_PER_SETTING,
    MAX_RUNS,
    count_settings,
    has_few_levels,
    mixture_parts,
    starts_with_a_plan,
)
from millsight.dataset.target import MIN_RUNS
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.names import column_remedies, match_column, words
from millsight.preparation.encoder import as_category
from millsight.tables.vocabulary import names_a_kind, names_equipment
from millsight.wording import listing

MAX_FACTORS = 40
MAX_MEASURED_COLUMNS = 6  # Beside the factors of a plan that no program has marked.
MAX_SCATTERED_RUNS = 30  # Of a marked plan whose factors hardly repeat a value. With more, the blend does better.
MIN_RUNS_PER_BLOCK = 2
BLOCK_NAMES = r"blocks?|blk"
MARKS = rf"{PLAN_COLUMNS}|std|pattern"
SPLIT_PLOT_NAMES = r"wholeplots?|wp"
# These findings are about folds, drift and look-alike columns, which a randomised plan rules out.
FINDINGS_OF_LOGS = {
    "baseline",
    "sweep",
    "runs",
    "drift",
    "product_mix",
    "row_order",
    "stretches",
    "repeats",
    "time",
    "group",
}
AS_A_LOG = Remedy("If the settings were not planned", "data.designed", value=False)


def find_experiment(data: Dataset, table: pd.DataFrame, roles: Roles, *, is_stated: bool = False) -> Experiment | None:
    """The plan behind the rows, if there is one. `table` is the one that was examined.

    With `is_stated`, the user has said that there is, and a table that cannot be analysed so is refused.
    """
    obstacle = _obstacle(data, roles)
    if obstacle is None:
        cells = table.iloc[data.rows].reset_index(drop=True)
        inputs = [match_column(name, list(table.columns)) for name in (*roles.inputs, *roles.categories)]
        experiment = _experiment(data, cells, stated=[name for name in inputs if name in data.X], is_stated=is_stated)
        if experiment is not None and _has_spare_runs(experiment, data.X):
            return experiment
        obstacle = f"it needs {MIN_RUNS} runs, and more runs than factors"
    if is_stated:
        remedy = Remedy("To treat it as any other table", "data.designed", value=False)
        raise UserError(f"The table cannot be analysed as a designed experiment: {obstacle}.", [remedy])
    return None


def as_experiment(data: Dataset, experiment: Experiment) -> Dataset:
    """With only the factors as inputs, and with each run held out on its own."""
    factors = list(experiment.factors)
    unused = [name for name in data.X if name not in factors]
    measured = tuple(name for name in unused if name != experiment.block_column and data.X[name].nunique() > 1)
    findings = [finding for finding in data.findings if _still_holds(finding, experiment, unused)]
    findings.append(_recognised(experiment))
    if measured:
        message = f"The plan did not set {listing(measured)}, so they are taken as other results and left out."
        remedies = column_remedies("For each that is known before the result", "data.inputs", measured)
        findings.append(Finding("not_planned", message, columns=measured, remedies=remedies))
    if experiment.has_whole_plots:
        message = "This is a split-plot design, and it is analysed as if every run had been set up afresh."
        advice = "The intervals and p-values of the hard-to-change factors are too small."
        findings.append(Finding("split_plot", message, advice))
    return replace(
        data,
        X=data.X[factors],
        groups=experiment.runs,
        times=None,
        group_column=None,
        time_column=None,
        baseline=None,
        findings=tuple(findings),
        experiment=experiment,
    )


def _obstacle(data: Dataset, roles: Roles) -> str | None:
    if data.task.is_classification:
        return "its result is classes, and not a measurement"
    if len(data.y) > MAX_RUNS or data.X.shape[1] > MAX_FACTORS:
        return f"it has over {MAX_RUNS} rows or {MAX_FACTORS} inputs"
    if any(name is not None and name.lower() != "none" for name in (roles.group, roles.time, roles.baseline)):
        return "its runs are compared with each other, and not by a group, a time or a baseline"
    return None


def _experiment(data: Dataset, cells: pd.DataFrame, *, stated: list[str], is_stated: bool) -> Experiment | None:
    others = cells[[name for name in cells if name not in data.X and name != data.target]]
    block_column = _block_column(cells, data, stated)
    X = data.X.drop(columns=[block_column], errors="ignore")
    X = X.loc[:, X.nunique() > 1]
    runs = _runs(X, others, data.group_column)
    lots = None if runs.max() + 1 < len(runs) else data.group_column
    one_each = X.iloc[np.unique(runs, return_index=True)[1]]

    n_marks = sum(bool(re.fullmatch(MARKS, name_key(name))) for name in others)
    has_run_numbers = any(name_key(name) == "run" for name in others)
    is_dated = any(column.dtype.kind == "M" for _, column in others.items())
    later = list(cells)[list(cells).index(data.target) + 1 :] if data.target in cells else []
    factors = _planned_factors(one_each, later, is_marked=n_marks > 0, is_dated=is_dated)
    is_evident = factors is not None
    if factors is None:
        factors = list(X) if is_stated else _less_results(one_each, later)
        is_sure = n_marks > 1 or has_run_numbers
        if not is_stated and not (n_marks and _could_be_optimal(one_each[factors], is_sure=is_sure)):
            return None
    factors = [name for name in X if name in factors or name in stated]

    block_column = block_column or lots
    blocks = None if block_column is None else as_category(cells[block_column]).fillna("").to_numpy()
    if blocks is not None and not 1 < len(set(blocks)) <= len(one_each) / MIN_RUNS_PER_BLOCK:
        blocks = None
    if lots is not None and blocks is not None and _changes_only_with(X[factors], blocks) and not n_marks:
        return None  # Each lot has its own setting, so the rows are not separate runs.
    return Experiment(
        factors=tuple(factors),
        parts=mixture_parts(X[factors]),
        runs=runs,
        blocks=blocks,
        block_column=None if blocks is None else block_column,
        is_evident=is_evident,
        has_whole_plots=any(re.fullmatch(SPLIT_PLOT_NAMES, name_key(name)) for name in cells),
    )


def _planned_factors(X: pd.DataFrame, later: Collection[str], *, is_marked: bool, is_dated: bool) -> list[str] | None:
    """All the inputs, or those that follow a plan where the rest look like further results.

    A log's machines and shifts may be crossed as neatly as factors are, so a table that no program has marked must
    show more: numbers among the factors, and the other columns after them. `later` are those after the target.
    """
    coarse = _coarse(X)
    if starts_with_a_plan(X):
        is_like_a_plan = _has_numbers(X[coarse]) and len(X) <= MAX_FINE_SETTINGS
        return list(X) if is_marked or not is_dated or is_like_a_plan else None
    options = (coarse, *_leading_columns(X, results={*later, *X.columns.difference(coarse)}))
    planned = next((names for names in options if len(names) >= 2 and starts_with_a_plan(X[names])), None)
    if planned is None or is_marked:
        return planned
    is_small = len(X) <= MAX_FINE_SETTINGS and X.shape[1] - len(planned) <= MAX_MEASURED_COLUMNS
    comes_first = planned == list(X)[: len(planned)]
    names_the_plant = any(names_equipment(name) or names_a_kind(name) or "shift" in words(name) for name in planned)
    is_rich = _has_numbers(X[planned]) and not names_the_plant and count_settings(X[planned]) >= MIN_RUNS
    return planned if is_small and comes_first and is_rich and not is_dated else None


def _coarse(X: pd.DataFrame) -> list[str]:
    parts = mixture_parts(X)
    return [name for name, column in X.items() if name in parts or has_few_levels(column)]


def _has_numbers(X: pd.DataFrame) -> bool:
    return X.select_dtypes("number").shape[1] >= 2


def _leading_columns(X: pd.DataFrame, *, results: Collection[str]) -> Iterator[list[str]]:
    """The columns less the last, then less the last two, and so on while those could be results."""
    names = list(X)
    for _ in range(MAX_MEASURED_COLUMNS):
        if len(names) <= 2 or names[-1] not in results:
            return
        names = names[:-1]
        yield names


def _less_results(X: pd.DataFrame, later: Collection[str]) -> list[str]:
    """An optimal plan's factors repeat their values, and its other results come last, by the target."""
    is_scattered = X.nunique() > MAX_LEVELS_PER_SETTING * len(X)
    results = {*later, *X.columns[is_scattered]}.difference(mixture_parts(X))
    names = min(_leading_columns(X, results=results), key=len, default=list(X))
    return list(X) if results.intersection(names) else names


def _could_be_optimal(X: pd.DataFrame, *, is_sure: bool) -> bool:
    """Whether a marked table could be a computer's plan, which need be neither balanced nor orthogonal."""
    if X.empty or count_settings(X) > MAX_FINE_SETTINGS:
        return False
    repeats_values = X.nunique().median() <= MAX_LEVELS_PER_SETTING * len(X)
    if is_sure:
        return repeats_values or len(X) <= MAX_SCATTERED_RUNS
    return len(X) <= MAX_FINE_SETTINGS and all(has_few_levels(column) for _, column in X.items())


def _block_column(cells: pd.DataFrame, data: Dataset, stated: list[str]) -> str | None:
    """Numbers that are an input already, such as a block's thickness, are no blocks."""
    for name, column in cells.items():
        is_free = name not in data.X or (column.dtype != float and name not in stated)
        if name != data.target and is_free and re.fullmatch(BLOCK_NAMES, name_key(name)):
            return name
    return None


def _runs(X: pd.DataFrame, others: pd.DataFrame, group_column: str | None) -> np.ndarray:
    """A code for each row. Several measurements of one run share it, since they say nothing of the run's noise."""
    planned = X[[name for name, column in X.items() if has_few_levels(column)]]
    names = [name for name in others if name == group_column or is_run_number(name, others[name])]
    for name in names:
        codes = pd.factorize(others[name], use_na_sentinel=False)[0]
        if not planned.empty and _changes_only_with(planned, codes):
            return codes
    return np.arange(len(X))


def _changes_only_with(X: pd.DataFrame, codes: np.ndarray) -> bool:
    return bool(pd.Series(row_hashes(X)).groupby(codes).nunique().max() == 1)


def _has_spare_runs(experiment: Experiment, X: pd.DataFrame) -> bool:
    n_runs = experiment.runs.max() + 1
    varies = X[list(experiment.factors)].nunique() > 1
    return bool(n_runs >= MIN_RUNS and varies.any() and len(experiment.factors) < n_runs)


def _still_holds(finding: Finding, experiment: Experiment, unused: list[str]) -> bool:
    if finding.kind in ("leak", "strongest"):  # What a plan set cannot have been made from the result.
        return not experiment.is_evident and not set(finding.columns) <= set(unused)
    return finding.kind not in FINDINGS_OF_LOGS


def _recognised(experiment: Experiment) -> Finding:
    n_runs = experiment.runs.max() + 1
    kind = "mixture experiment" if experiment.parts else "experiment"
    message = f"This is a designed {kind}: {n_runs} runs of {listing(experiment.factors)}"
    if experiment.blocks is not None:
        message += f", in {len(set(experiment.blocks))} blocks by {experiment.block_column!r}"
    advice = "It is analysed by least squares, as one."
    if n_runs < len(experiment.runs):
        advice += " The rows of each run are averaged, since they share its errors."
    return Finding("designed", f"{message}.", advice, columns=experiment.factors, remedies=(AS_A_LOG,))
