"""Rules for any classifier: it labels synthetic rows near the data, and a short list is fitted to those labels.

Every synthetic cell is a copy of a real cell of the same column, so types, categories and blanks stay valid, and
each cell's rank is known without sorting again.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from millsight.dataset.task import Label
from millsight.explain.rules.conditions import Condition, as_levels, as_numbers
from millsight.explain.rules.histograms import ABOVE, EQUAL, N_BINS, UNEQUAL
from millsight.explain.rules.rule_list import Rule
from millsight.explain.rules.search import RankTest, RuleSearch
from millsight.preparation.encoder import as_frame

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

MAX_REAL_ROWS = 3000
SYNTHETIC_ROWS_PER_REAL_ROW = 24
MIN_SYNTHETIC_ROWS = 5000
MAX_SYNTHETIC_ROWS = 24_000
MAX_SYNTHETIC_CELLS = 2_000_000
MAX_SEARCHED_COLUMNS = 48

# A condition must put right as many synthetic rows as this many real rows gave, and never fewer than the minimum.
PRICE_IN_REAL_ROWS = 0.4
MIN_PRICE_IN_SYNTHETIC_ROWS = 4.0

N_NEIGHBOURS = 30
N_COMPARED_LEVELS = 8  # Of a category; the rarer ones are all alike in the distance between rows.
GRID_POINTS_PER_SD = 4
MAX_SD = 4
MIN_SD = 1e-6


def distill(
    model: "BaseEstimator",
    X: pd.DataFrame | np.ndarray,
    *,
    predicted: np.ndarray,
    labels: list[Label],
    rng: np.random.Generator,
    max_conditions: int,
) -> Iterator[Rule]:
    """Each label's rules. The model is called with the same kind of table as `X`."""
    table = as_frame(X).infer_objects()
    n_columns = table.shape[1]
    is_category = np.array([not pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes])
    real_rows = rng.permutation(len(table))[:MAX_REAL_ROWS]  # The search needs them in random order.
    real_ranks, ranked_values = _rank(table.iloc[real_rows], is_category)

    n_synthetic = _n_synthetic_rows(len(real_rows), n_columns)
    sources = _mix(_neighbours(real_ranks, is_category), shape=(n_columns, n_synthetic), rng=rng)
    synthetic_answers = np.ravel(model.predict(_copy_cells(X, real_rows[sources])))
    answers = np.append(synthetic_answers, predicted[real_rows])
    ranks = np.hstack([np.take_along_axis(real_ranks, sources, axis=1), real_ranks])

    price = max(PRICE_IN_REAL_ROWS * n_synthetic / len(real_rows), MIN_PRICE_IN_SYNTHETIC_ROWS)
    for label in labels:
        is_positive = answers == label
        columns = _columns_to_search(ranks, is_positive)
        search = RuleSearch(ranks[columns], is_category=is_category[columns], is_positive=is_positive, price=price)
        for draft in search.run(rng, max_conditions):
            tests = [test._replace(column=columns[test.column]) for test in draft]
            tests.sort(key=lambda test: (test.column, -test.kind))  # A column's lower limit reads better first.
            conditions = (_condition(test, table.iloc[:, test.column], ranked_values[test.column]) for test in tests)
            yield Rule(tuple(conditions), label)


def _n_synthetic_rows(n_real: int, n_columns: int) -> int:
    wanted = max(SYNTHETIC_ROWS_PER_REAL_ROW * n_real, MIN_SYNTHETIC_ROWS)
    allowed_by_cells = max(1, MAX_SYNTHETIC_CELLS // n_columns)
    return min(wanted, MAX_SYNTHETIC_ROWS, allowed_by_cells)


def _rank(table: pd.DataFrame, is_category: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Ranks from 1, of shape (columns, rows), and each column's values in that order: common categories first."""
    n_rows, n_columns = table.shape
    ranks = np.empty((n_columns, n_rows), np.int16)
    ranked_values = []
    for j, (_, column) in enumerate(table.items()):
        if is_category[j]:
            cells = as_levels(column)
            distinct = pd.Series(cells).value_counts().index[: N_BINS - 1]
            positions = distinct.get_indexer(cells)
        else:
            positions, distinct = pd.factorize(as_numbers(column), sort=True)
        ranks[j] = positions + 1
        ranked_values.append(np.asarray(distinct))
    return ranks, ranked_values


def _neighbours(ranks: np.ndarray, is_category: np.ndarray) -> np.ndarray:
    """Each row's nearest rows. Small whole coordinates make distances exact, however threads sum them."""
    numeric = ranks[~is_category].astype(np.float32)
    standard = (numeric - numeric.mean(axis=1, keepdims=True)) / numeric.std(axis=1, keepdims=True).clip(MIN_SD)
    one_hot = [ranks[is_category] == rank for rank in range(1, N_COMPARED_LEVELS + 1)]
    points = np.rint(GRID_POINTS_PER_SD * np.vstack([standard, *one_hot]).clip(-MAX_SD, MAX_SD))
    distances = points.T @ (-2 * points)  # Squared, and less a constant in each row.
    distances += np.square(points).sum(axis=0)
    n_neighbours = min(N_NEIGHBOURS, len(distances))
    nearest = np.argpartition(distances, n_neighbours - 1, axis=1)[:, :n_neighbours]
    return np.sort(nearest, axis=1)


def _mix(neighbours: np.ndarray, *, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """The real row behind each synthetic cell, in a `shape` of (columns, synthetic rows).

    Each synthetic row starts from a real one. Half its cells are that row's own, and the rest are its neighbours'.
    """
    n_real, n_neighbours = neighbours.shape
    itself = np.repeat(np.arange(n_real)[:, None], n_neighbours, axis=1)
    choices = np.hstack([neighbours, itself])
    starts = np.arange(shape[1]) % n_real
    return choices[starts, rng.integers(2 * n_neighbours, size=shape, dtype=np.uint8)]


def _copy_cells(X: pd.DataFrame | np.ndarray, sources: np.ndarray) -> pd.DataFrame | np.ndarray:
    if isinstance(X, np.ndarray):
        return np.take_along_axis(X, sources.T, axis=0)
    columns = [X.iloc[rows, j].reset_index(drop=True) for j, rows in enumerate(sources)]
    return pd.concat(columns, axis=1).set_axis(X.columns, axis=1)


def _columns_to_search(ranks: np.ndarray, is_positive: np.ndarray) -> np.ndarray:
    """The columns with the best single split, if there are too many to search them all."""
    if len(ranks) <= MAX_SEARCHED_COLUMNS:
        return np.arange(len(ranks))
    surplus = is_positive - is_positive.mean()
    strengths = [np.abs(np.bincount(column, surplus).cumsum()).max() for column in ranks]
    return np.sort(np.argsort(strengths, kind="stable")[-MAX_SEARCHED_COLUMNS:])


def _condition(test: RankTest, column: pd.Series, ranked_values: np.ndarray) -> Condition:
    name = str(column.name)
    if test.kind in (EQUAL, UNEQUAL):
        return Condition(name, "==" if test.kind == EQUAL else "!=", ranked_values[test.rank - 1])
    last_below = ranked_values[: test.rank].max(initial=-np.inf)
    above = test.kind == ABOVE
    return Condition.cut(name, as_numbers(column), last_below=last_below, above=above, or_blank=test.or_blank)
