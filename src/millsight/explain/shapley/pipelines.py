"""See a fitted model, Millsight's or scikit-learn's, as a column-by-column encoding followed by a form."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn import impute, preprocessing
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline

from millsight.explain.shapley.agnostic import Function
from millsight.forms.base import Form, Sum
from millsight.forms.foreign import Foreign
from millsight.forms.known_forms import AFFINE, is_xgboost, known_form
from millsight.preparation.encoder import as_frame

ONE_TO_ONE = (*AFFINE, preprocessing.QuantileTransformer, preprocessing.PowerTransformer, preprocessing.OrdinalEncoder)


@dataclass(frozen=True)
class View:
    matrix: np.ndarray  # The table, encoded.
    players: np.ndarray  # For each of the matrix's columns, the table's column that it came from.
    form: Function
    output_scale: str


def view(model: Any, table: pd.DataFrame) -> View:
    """Falls back on calling the whole model, with each cell coded as a number, where no exact form is known."""
    while hasattr(model, "best_estimator_"):
        model = model.best_estimator_
    if (encoder := getattr(model, "encoder_", None)) is not None and hasattr(model, "form_"):
        matrix, owners = encoder(table), table.columns.get_indexer(encoder.columns)
        return View(matrix, owners[encoder.input_of_column], exact(model.form_, matrix), model.output_scale)
    *steps, last = _steps(model)
    named = trained_on(model, "feature_names_in_") is not None
    if (players := _owners(steps, np.arange(table.shape[1]))) is not None:
        given = table if named else table.to_numpy()
        for step in steps:
            given = step.transform(given)
        if (matrix := _numbers(given, last)) is not None and (known := known_form(last, given, matrix)):
            return View(matrix, players, *known)
    whole = Foreign(model)
    codes, decode = _coded(table)
    function = (lambda X: whole(decode(X))) if named else (lambda X: whole(decode(X).to_numpy()))
    return View(codes, np.arange(table.shape[1]), function, whole.output_scale)


def trained_on(model: Any, attribute: str) -> Any:
    """`feature_names_in_` or `n_features_in_`, which a pipeline that starts with "passthrough" does not pass on."""
    return getattr(model, attribute, getattr(_steps(model)[0], attribute, None))


def exact(form: Form, sample: np.ndarray) -> Form:
    """The form with each user's estimator replaced by its arrays, where they are known and on the same scale."""
    if isinstance(form, Sum):
        return replace(form, parts=tuple(exact(part, sample) for part in form.parts))
    if isinstance(form, Foreign) and (known := known_form(form.estimator, sample, sample)):
        return known[0] if known[1] == form.output_scale else form
    return form


def _numbers(given: Any, model: Any) -> np.ndarray | None:
    """XGBoost reads the cells that a sparse matrix leaves out as blanks, and scikit-learn as zeros."""
    if issparse(given):
        matrix, cells = np.full(given.shape, np.nan if is_xgboost(model) else 0.0), given.tocoo()
        matrix[cells.row, cells.col] = cells.data
        return matrix
    table = as_frame(given)
    return table.to_numpy(float, na_value=np.nan) if table.dtypes.map(pd.api.types.is_numeric_dtype).all() else None


def _steps(model: Any) -> list[Any]:
    """What the rows pass through, in order, with searches and nested pipelines opened up."""
    if isinstance(model, Pipeline):
        return [inner for _, step in model.steps for inner in _steps(step)]
    if hasattr(model, "best_estimator_"):
        return _steps(model.best_estimator_)
    if isinstance(model, TransformedTargetRegressor):
        last = copy(model)
        *steps, last.regressor_ = _steps(model.regressor_)
        return [*steps, last]
    return [] if model is None or isinstance(model, str) else [model]


def _owners(steps: list[Any], owners: np.ndarray) -> np.ndarray | None:
    """Follow columns through steps that act on one at a time; None where a step may mix them."""
    for step in steps:
        if isinstance(step, SelectorMixin):
            owners = owners[step.get_support()]
        elif isinstance(step, impute.SimpleImputer):
            flagged = owners[step.indicator_.features_] if step.add_indicator else owners[:0]
            owners = np.concatenate([owners[step.keep_empty_features | ~pd.isna(step.statistics_)], flagged])
        elif isinstance(step, preprocessing.OneHotEncoder):
            owners = np.repeat(owners, step._n_features_outs)
        elif isinstance(step, preprocessing.TargetEncoder):
            owners = np.repeat(owners, len(step.encodings_) // len(owners))
        elif isinstance(step, ColumnTransformer):
            parts = [
                _owners(_steps(inner), owners[step._transformer_to_input_indices[name]])
                for name, inner, _ in step.transformers_
                if step.output_indices_[name].stop > step.output_indices_[name].start
            ]
            if any(part is None for part in parts):
                return None
            owners = np.concatenate(parts)  # type: ignore[arg-type]
        elif isinstance(step, preprocessing.FunctionTransformer):
            if step.func is not None and not (isinstance(step.func, np.ufunc) and step.func.signature is None):
                return None
        elif not isinstance(step, ONE_TO_ONE):
            return None
    return owners


def _coded(table: pd.DataFrame) -> tuple[np.ndarray, Callable[[np.ndarray], pd.DataFrame]]:
    """Each cell as its row's number, and the function that turns a matrix of such numbers back into a table."""

    def decode(codes: np.ndarray) -> pd.DataFrame:
        cells = {j: table.iloc[:, j].array.take(rows) for j, rows in enumerate(codes.T.astype(int))}
        return pd.DataFrame(cells).set_axis(table.columns, axis=1)

    return np.tile(np.arange(len(table), dtype=float)[:, None], table.shape[1]), decode
