"""Rules for any classifier: it labels synthetic rows near the data, and a short list is fitted to those labels.

Every synthetic cell is a copy of a real cell of the same column, so types, categories and blanks stay valid, and
each cell's rank is known without sorting again.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from millsight.explain.rules.rule_list import Condition, Rule, levels, numbers
from millsight.explain.rules.search import ABOVE, BINS, EQUAL, UNEQUAL, RankTest, Search
from millsight.preparation.encoder import as_frame

MOST_REAL_ROWS = 3000
ROWS_PER_REAL_ROW = 24
FEWEST_ROWS, MOST_ROWS, MOST_CELLS = 5000, 24_000, 2_000_000
NEIGHBOURS = 30
SEARCHED_COLUMNS = 48
PRICE = 0.3  # A condition must put right the synthetic rows of this many real rows...
LEAST_PRICE = 4.0  # ...and never fewer synthetic rows than this.


def distill(
    model: Any, X: Any, predicted: np.ndarray, labels: list[Any], rng: np.random.Generator, max_conditions: int
) -> Iterator[Rule]:
    """Each label's rules. `X` is a DataFrame or an array, and the model is called with the same kind."""
    table = as_frame(X).infer_objects()
    real = rng.permutation(len(table))[:MOST_REAL_ROWS]
    categorical = np.array([not pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes])
    ranks, values = _rank(table.iloc[real], categorical)
    count = min(max(ROWS_PER_REAL_ROW * len(real), FEWEST_ROWS), MOST_ROWS, max(1, MOST_CELLS // table.shape[1]))
    sources = _mix(_neighbours(ranks, categorical), table.shape[1], count, rng)
    answers = np.append(np.ravel(model.predict(_copy_cells(X, real[sources]))), predicted[real])
    ranks = np.hstack([np.take_along_axis(ranks, sources, axis=1), ranks])
    price = max(PRICE * count / len(real), LEAST_PRICE)
    for label in labels:
        wanted = answers == label
        columns = _telling_columns(ranks, wanted)
        for rule in Search(ranks[columns], categorical[columns], wanted, price).run(rng, max_conditions):
            tests = sorted(
                (test._replace(column=columns[test.column]) for test in rule), key=lambda t: (t.column, -t.kind)
            )
            yield Rule(
                tuple(_condition(test, table.iloc[:, test.column], values[test.column]) for test in tests), label
            )


def _rank(table: pd.DataFrame, categorical: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Ranks from 1, of shape (columns, rows), and each column's values in that order: common categories first."""
    ranks, values = np.empty(table.shape[::-1], np.int16), []
    for j, (_, column) in enumerate(table.items()):
        if categorical[j]:
            cells = levels(column)
            distinct = pd.Series(cells).value_counts().index[: BINS - 1]
            positions = distinct.get_indexer(cells)
        else:
            positions, distinct = pd.factorize(numbers(column), sort=True)
        ranks[j] = positions + 1
        values.append(np.asarray(distinct))
    return ranks, values


def _neighbours(ranks: np.ndarray, categorical: np.ndarray) -> np.ndarray:
    """Each row's nearest rows. Small whole coordinates make distances exact, however threads sum them."""
    numeric = ranks[~categorical].astype(np.float32)
    scores = (numeric - numeric.mean(axis=1, keepdims=True)) / numeric.std(axis=1, keepdims=True).clip(1e-6)
    common_levels = [ranks[categorical] == rank for rank in range(1, 9)]
    points = np.rint(4 * np.vstack([scores, *common_levels]).clip(-4, 4))
    distances = points.T @ (-2 * points)
    distances += np.square(points).sum(axis=0)
    count = min(NEIGHBOURS, ranks.shape[1])
    return np.sort(np.argpartition(distances, count - 1, axis=1)[:, :count], axis=1)


def _mix(neighbours: np.ndarray, width: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """The real row behind each synthetic cell: half the time one row's own, and otherwise one of its neighbours'."""
    rows, nearby = neighbours.shape
    choices = np.hstack([neighbours, np.repeat(np.arange(rows)[:, None], nearby, axis=1)])
    return choices[np.arange(count) % rows, rng.integers(2 * nearby, size=(width, count), dtype=np.uint8)]


def _copy_cells(X: Any, sources: np.ndarray) -> Any:
    if not isinstance(X, pd.DataFrame):
        return np.take_along_axis(X, sources.T, axis=0)
    columns = [X.iloc[rows, j].reset_index(drop=True) for j, rows in enumerate(sources)]
    return pd.concat(columns, axis=1).set_axis(X.columns, axis=1)


def _telling_columns(ranks: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The columns with the best single split, if there are too many to search them all."""
    if len(ranks) <= SEARCHED_COLUMNS:
        return np.arange(len(ranks))
    surplus = wanted - wanted.mean()
    strength = [np.abs(np.bincount(column, surplus).cumsum()).max() for column in ranks]
    return np.sort(np.argsort(strength, kind="stable")[-SEARCHED_COLUMNS:])


def _condition(test: RankTest, column: pd.Series, values: np.ndarray) -> Condition:
    if test.kind in (EQUAL, UNEQUAL):
        return Condition(str(column.name), "==" if test.kind == EQUAL else "!=", values[test.rank - 1])
    last_below = values[: test.rank].max(initial=-np.inf)
    return Condition.cut(str(column.name), numbers(column), last_below, test.kind == ABOVE, test.or_blank)
