"""Learn what is usual for a process, from the training rows and their held-out errors."""

from dataclasses import replace

import numpy as np
import pandas as pd

from millsight.bundle.routine import Routine, UsualRate, UsualValues
from millsight.dataset.dataset import Dataset
from millsight.dataset.order.sorting import sorted_by_target
from millsight.dataset.spec import Spec
from millsight.dataset.task import Task
from millsight.evaluation.dependence import Dependence
from millsight.preparation.encoder import as_category
from millsight.sampling import evenly_spaced
from millsight.tables.formats import Format, Formats

MAX_MAIN_INPUTS = 8
MIN_MAIN_SHARE = 0.1  # Of the strongest input's mean effect.
MAX_LEVELS = 4
MAX_QUANTILES = 200


def main_inputs(importance: pd.Series) -> list[str]:
    """Those that the model relies on, strongest first."""
    is_main = (importance > 0) & (importance >= MIN_MAIN_SHARE * importance.max())
    return importance[is_main].nlargest(MAX_MAIN_INPUTS).index.tolist()


def time_order(data: Dataset) -> np.ndarray:
    """The rows' positions, oldest first. A table that was sorted by its results is shuffled, lot by lot."""
    if data.times is not None:
        return np.argsort(data.times, kind="stable")
    if sorted_by_target(data.y):
        return shuffled_lots(data.groups)
    return np.arange(len(data.y))


def shuffled_lots(groups: np.ndarray) -> np.ndarray:
    """Positions that put the groups in a seeded random order, and keep each together."""
    return np.argsort(np.random.default_rng(0).permutation(groups.max() + 1)[groups], kind="stable")


def defects_of(results: np.ndarray, task: Task, spec: Spec | None) -> np.ndarray | None:
    """Which results are the defect, or miss the specification. None where there is neither."""
    if task.has_defect:
        return task.signal(results) > 0
    if spec is None:
        return None
    low, high = spec.ends
    return (results < low) | (results > high)


def learn_routine(
    data: Dataset, errors: np.ndarray, *, importance: pd.Series, spec: Spec | None, formats: Formats
) -> Routine:
    """`errors` holds each row's held-out error as a normal score, or NaN. `formats` are those of the table's file."""
    order = time_order(data)
    lots = data.groups[order] if data.group_column else None
    ordered_errors = errors[order]
    is_held_out = np.isfinite(ordered_errors)
    defects = defects_of(data.y[order], data.task, spec)
    inputs = data.X[main_inputs(importance)].iloc[order]
    numbers = inputs.select_dtypes("number")
    name_column = None if data.identifiers is None else str(data.identifiers.name)
    labels = [name for name in (name_column, data.time_column, data.group_column) if name and name in formats]
    return Routine(
        rows=int(is_held_out.sum()),
        errors=_dependence(ordered_errors, lots).with_doubt(int(is_held_out.sum())),
        defects=None if defects is None else _usual_rate(defects, lots),
        numbers={name: _usual_values(column.to_numpy(dtype=float), lots) for name, column in numbers.items()},
        levels={name: _usual_levels(inputs[name], lots) for name in inputs if name not in numbers},
        is_ordered=data.times is not None,
        name_column=name_column,
        time_column=data.time_column,
        lot_column=data.group_column,
        formats={name: _without_levels(formats, name) for name in labels if "joined" not in formats[name]},
    )


def _without_levels(formats: Formats, name: str) -> Format:
    """A label's values are not kept, since a model may be passed on."""
    kept = formats[name].copy()
    kept.pop("levels", None)
    return kept


def _dependence(series: np.ndarray, lots: np.ndarray | None) -> Dependence:
    is_known = np.isfinite(series)
    return Dependence.learn(series[is_known], None if lots is None else lots[is_known])


def _usual_rate(happened: np.ndarray, lots: np.ndarray | None) -> UsualRate:
    return UsualRate(share=float(happened.mean()), rows=len(happened), dependence=_dependence(1.0 * happened, lots))


def _usual_levels(column: pd.Series, lots: np.ndarray | None) -> dict[str, UsualRate]:
    cells = as_category(column)
    commonest = cells.value_counts().index[:MAX_LEVELS]
    return {level: _usual_rate((cells == level).to_numpy(dtype=bool), lots) for level in commonest}


def _usual_values(cells: np.ndarray, lots: np.ndarray | None) -> UsualValues:
    known = cells[np.isfinite(cells)]
    values, counts = np.unique(known, return_counts=True)
    shares = (counts.cumsum() - counts / 2) / len(known)
    kept = np.union1d(np.arange(len(values))[evenly_spaced(len(values), MAX_QUANTILES)], [len(values) - 1])
    usual = UsualValues(values=values[kept], shares=shares[kept], mean=float(known.mean()))
    return replace(usual, dependence=_dependence(usual.scores(cells), lots))
