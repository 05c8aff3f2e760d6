"""New rows as monitoring keeps them: one table, with each row's inputs, result, forecast and marks of identity."""

import numpy as np
import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.bundle.routine import Routine
from millsight.bundle.training_rows import fingerprints, hash_cells
from millsight.dataset.identity import label_texts
from millsight.dataset.order.sorting import sorted_by_target
from millsight.preparation.encoder import as_category

# The table's own columns are `name`, `time`, `lot`, `key`, `result`, `expected` and `out_of_range`, and for a quantity
# `lower`, `upper` and `score`. These prefixes keep the user's names apart from them.
INPUT = "input:"
CELL = "cell:"  # A column that is no input, such as the batch's name, as it was read.
LABEL = "label:"  # A hash of a lot, date or identifier, where zero means that the file had no such column.
CHANCE = "chance:"  # Before a class's position.
LOT_CODES = 2**52  # A float holds every whole number below this.
MIN_ROWS_TO_SEE_A_SORT = 8


def routine_of(bundle: Bundle) -> Routine:
    """Of a model saved in format 1, nothing is known but how many rows it had."""
    return bundle.routine or Routine(rows=len(bundle.trained_on))


def describe_rows(bundle: Bundle, table: pd.DataFrame, *, origin: str = "", keep: tuple[str, ...] = ()) -> pd.DataFrame:
    """All but the forecast, for assembled rows, in their order.

    `origin` names the file, for rows with no name. `keep` names columns to keep besides the inputs and the labels.
    """
    routine = routine_of(bundle)
    codes = bundle.encoder_.codes(table)
    columns = {
        "name": _names(table, routine, origin),
        "time": _times(table, routine),
        "lot": _lots(table, routine),
        "key": fingerprints(codes, np.zeros(len(table))),
        "result": bundle.truth(table) if bundle.target in table else np.full(len(table), np.nan),
    }
    for name, is_category in zip(bundle.inputs, bundle.encoder_.categorical, strict=True):
        cells = as_category(table[name]) if is_category else table[name].astype(float)
        columns[INPUT + name] = cells.array
    for name in label_columns(bundle):
        texts = label_texts(table[name]) if name in table else None
        columns[LABEL + name] = np.zeros(len(table), dtype=np.uint64) if texts is None else hash_cells(texts)
    for name in table.columns.intersection([*routine.formats, *keep]):
        columns[CELL + name] = table[name].array
    return pd.DataFrame(columns)


def with_forecasts(bundle: Bundle, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows, with what the model expected of each and, for a quantity, the result as a normal `score`."""
    if rows.empty:  # Not every model can predict no rows.
        return rows.assign(out_of_range=False, expected=np.nan)
    codes = bundle.encoder_.codes(inputs_of(rows))
    matrix = bundle.encoder_.expand(codes)
    added = {"out_of_range": bundle.domain.novelty(codes, matrix) > 1}
    if bundle.calibration is None:
        forecast = bundle.forecast(codes, matrix)
        added["expected"] = forecast.prediction
        added["lower"], added["upper"] = forecast.interval()
        added["score"] = forecast.scores_of(rows.result.to_numpy())
    else:
        proba = bundle.calibration.probabilities(bundle.predictor(matrix))
        added["expected"] = bundle.task.predicted_signal(proba)
        added |= {f"{CHANCE}{position}": chances for position, chances in enumerate(proba.T)}
    return rows.assign(**added)


def label_columns(bundle: Bundle) -> list[str]:
    """Those that tell apart rows with equal cells. A mere count of rows is none, since each file starts it again."""
    routine = routine_of(bundle)
    names = [*(bundle.training_rows.labels if bundle.training_rows else ()), routine.time_column, routine.lot_column]
    return [name for name in dict.fromkeys(names) if name]


def inputs_of(rows: pd.DataFrame) -> pd.DataFrame:
    """The model's inputs, under their own names."""
    names = [name for name in rows if name.startswith(INPUT)]
    return rows[names].rename(columns=lambda name: name.removeprefix(INPUT))


def chances_of(rows: pd.DataFrame) -> np.ndarray:
    """(rows, classes)."""
    return rows[[name for name in rows if name.startswith(CHANCE)]].to_numpy()


def are_most(marked: np.ndarray | pd.Series) -> bool:
    """Whether more than half are marked."""
    return bool(2 * marked.sum() > len(marked))


def lots_of(rows: pd.DataFrame) -> np.ndarray | None:
    """None unless most of the rows name their lot."""
    return rows.lot.to_numpy() if are_most(rows.lot.notna()) else None


def file_order(bundle: Bundle, table: pd.DataFrame) -> np.ndarray:
    """The positions of one file's assembled rows, oldest first, as far as the file shows."""
    routine = routine_of(bundle)
    positions = np.arange(len(table))
    times = _times(table, routine)
    counter = table.get(routine.name_column)
    if counter is not None and counter.dtype == float and counter.is_monotonic_decreasing:
        positions = positions[::-1]
    if np.isfinite(times).any():
        return positions[np.argsort(times[positions], kind="stable")]
    results = bundle.truth(table) if bundle.target in table and not bundle.classes else np.zeros(0)
    if len(results) >= MIN_ROWS_TO_SEE_A_SORT and np.isfinite(results).all() and sorted_by_target(results):
        return np.random.default_rng(0).permutation(len(table))  # Or the errors would seem to drift.
    return positions


def in_time_order(rows: pd.DataFrame) -> pd.DataFrame:
    """By their times. A row that has none stays after the one that came before it."""
    times = rows.time.ffill().fillna(-np.inf).to_numpy()
    if (times[1:] >= times[:-1]).all():
        return rows.reset_index(drop=True)
    return rows.iloc[np.argsort(times, kind="stable")].reset_index(drop=True)


def row_names(*, name: pd.Series | None, time: pd.Series | None, otherwise: pd.Series) -> np.ndarray:
    """What a person calls each row, such as "batch 131", "2024-03-05" or, with neither, what `otherwise` says."""
    names = otherwise.to_numpy(dtype=object).copy()
    for column in (time, name):
        if column is None or column.empty:
            continue
        is_known = column.notna().to_numpy()
        if column.dtype.kind == "M":
            texts = column.dt.strftime("%Y-%m-%d %H:%M").str.removesuffix(" 00:00")
        else:
            texts = f"{column.name} " + as_category(column)
        names[is_known] = texts.to_numpy(dtype=object)[is_known]
    return names


def _names(table: pd.DataFrame, routine: Routine, origin: str) -> np.ndarray:
    numbers = "row " + pd.Series(table.index + 1).astype(str) + (f" of {origin}" if origin else "")
    name = table.get(routine.name_column)
    return row_names(name=name, time=table.get(routine.time_column), otherwise=numbers)


def _times(table: pd.DataFrame, routine: Routine) -> np.ndarray:
    column = table.get(routine.time_column)
    if column is None or column.dtype.kind not in "Mf":
        return np.full(len(table), np.nan)
    numbers = column if column.dtype == float else (column - pd.Timestamp(0)).dt.total_seconds()
    return numbers.ffill().bfill().to_numpy()


def _lots(table: pd.DataFrame, routine: Routine) -> np.ndarray:
    column = table.get(routine.lot_column)
    texts = None if column is None else label_texts(column)
    if column is None or texts is None:
        return np.full(len(table), np.nan)
    return np.where(column.notna(), hash_cells(texts) % LOT_CODES, np.nan)
