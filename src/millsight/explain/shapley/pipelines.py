"""See a fitted model, Millsight's or scikit-learn's, as a column-by-column encoding followed by a form."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, issparse, sparray
from sklearn import impute, preprocessing
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline

from millsight.explain.shapley.game import Function
from millsight.forms import Foreign, Form, Sum
from millsight.forms.evidence import has_own_form
from millsight.forms.known_forms import AFFINE_SCALERS, is_xgboost, known_form
from millsight.preparation.encoder import as_frame

ONE_TO_ONE_STEPS = (
    *AFFINE_SCALERS,
    preprocessing.QuantileTransformer,
    preprocessing.PowerTransformer,
    preprocessing.OrdinalEncoder,
)


@dataclass(frozen=True, kw_only=True)
class View:
    """A table as a matrix, and a function of that matrix that gives the model's scores."""

    matrix: np.ndarray
    players: np.ndarray  # For each of the matrix's columns, the table's column that it came from.
    form: Function
    output_scale: str


def view(model: BaseEstimator, table: pd.DataFrame) -> View:
    """The view with an exact form where one is known, and otherwise one that calls the whole model."""
    if hasattr(model, "best_estimator_"):
        return view(model.best_estimator_, table)
    if hasattr(model, "form_") and not has_own_form(model):
        return _through_encoder(model, table)
    return _through_steps(model, table) or _through_whole_model(model, table)


def training_names(model: BaseEstimator) -> Sequence[str] | None:
    """The names of the columns that the model was fitted on, if it knows them."""
    name = "feature_names_in_"
    return getattr(model, name, getattr(_first_step(model), name, None))


def training_width(model: BaseEstimator) -> int | None:
    """The number of columns that the model was fitted on, if it knows it."""
    name = "n_features_in_"
    return getattr(model, name, getattr(_first_step(model), name, None))


def exact(form: Form, sample: np.ndarray) -> Form:
    """The form with each user's estimator replaced by its arrays, where they are known and on the same scale."""
    if isinstance(form, Sum):
        return replace(form, parts=tuple(exact(part, sample) for part in form.parts))
    if isinstance(form, Foreign):
        known = known_form(form.estimator, given=sample, sample=sample)
        if known is not None and known.scale == form.output_scale:
            return known.form
    return form


def _through_encoder(model: BaseEstimator, table: pd.DataFrame) -> View:
    """For Millsight's models that take text and blanks."""
    encoder = model.encoder_
    matrix = encoder(table)
    column_of_input = table.columns.get_indexer(encoder.columns)
    return View(
        matrix=matrix,
        players=column_of_input[encoder.input_of_column],
        form=exact(model.form_, matrix),
        output_scale=model.output_scale,
    )


def _through_steps(model: BaseEstimator, table: pd.DataFrame) -> View | None:
    """None unless every step acts on one column at a time, and the last has a known form."""
    *steps, last = _steps(model)
    players = _trace_columns(steps, np.arange(table.shape[1]))
    if players is None:
        return None
    given = table.to_numpy() if training_names(model) is None else table
    for step in steps:
        given = step.transform(given)
    matrix = _as_numbers(given, last)
    if matrix is None:
        return None
    known = known_form(last, given=given, sample=matrix)
    if known is None:
        return None
    return View(matrix=matrix, players=players, form=known.form, output_scale=known.scale)


def _through_whole_model(model: BaseEstimator, table: pd.DataFrame) -> View:
    """Each cell is coded as its row's number, so that any mixture of rows can be turned back into a table."""
    n_rows, n_columns = table.shape
    whole = Foreign(model)
    takes_arrays = training_names(model) is None

    def scores(row_numbers: np.ndarray) -> np.ndarray:
        cells = {j: table.iloc[:, j].array.take(rows) for j, rows in enumerate(row_numbers.T.astype(int))}
        mixed = pd.DataFrame(cells).set_axis(table.columns, axis=1)
        return whole(mixed.to_numpy() if takes_arrays else mixed)

    matrix = np.tile(np.arange(n_rows, dtype=float)[:, None], n_columns)
    return View(matrix=matrix, players=np.arange(n_columns), form=scores, output_scale=whole.output_scale)


def _as_numbers(given: pd.DataFrame | np.ndarray | sparray, model: BaseEstimator) -> np.ndarray | None:
    """The rows as the model reads them, or None if they hold text."""
    if issparse(given):
        # XGBoost reads the cells that a sparse matrix leaves out as blanks, and scikit-learn as zeros.
        matrix = np.full(given.shape, np.nan if is_xgboost(model) else 0.0)
        cells = coo_array(given)
        matrix[cells.row, cells.col] = cells.data
        return matrix
    table = as_frame(given)
    if not all(pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes):
        return None
    matrix = table.to_numpy(float, na_value=np.nan)
    if has_own_form(model) and hasattr(model, "medians_"):  # The blend fills blanks before its form sees them.
        return np.where(np.isfinite(matrix), matrix, model.medians_)
    return matrix


def _steps(model: BaseEstimator | str | None) -> list[BaseEstimator]:
    """What the rows pass through, in order, with searches and nested pipelines opened up."""
    if model is None or isinstance(model, str):  # A pipeline's "passthrough".
        return []
    if isinstance(model, Pipeline):
        return [inner for _, step in model.steps for inner in _steps(step)]
    if hasattr(model, "best_estimator_"):
        return _steps(model.best_estimator_)
    if isinstance(model, TransformedTargetRegressor):
        *steps, regressor = _steps(model.regressor_)
        last = copy(model)
        last.regressor_ = regressor
        return [*steps, last]
    return [model]


def _first_step(model: BaseEstimator) -> BaseEstimator:
    """A pipeline that starts with "passthrough" knows its columns only through this step."""
    return _steps(model)[0]


def _trace_columns(steps: list[BaseEstimator], sources: np.ndarray) -> np.ndarray | None:
    """From the source of each column that goes in, that of each that comes out. None where a step may mix columns."""
    if not steps:
        return sources
    after_first = _trace_step(steps[0], sources)
    return None if after_first is None else _trace_columns(steps[1:], after_first)


def _trace_step(step: BaseEstimator, sources: np.ndarray) -> np.ndarray | None:
    if isinstance(step, SelectorMixin):
        return sources[step.get_support()]
    if isinstance(step, impute.SimpleImputer):
        filled = sources[step.keep_empty_features | ~pd.isna(step.statistics_)]
        return np.concatenate([filled, sources[step.indicator_.features_]]) if step.add_indicator else filled
    if isinstance(step, preprocessing.OneHotEncoder):
        return np.repeat(sources, step._n_features_outs)
    if isinstance(step, preprocessing.TargetEncoder):
        return np.repeat(sources, len(step.encodings_) // len(sources))
    if isinstance(step, ColumnTransformer):
        return _trace_column_transformer(step, sources)
    if isinstance(step, preprocessing.FunctionTransformer):
        is_elementwise = isinstance(step.func, np.ufunc) and step.func.signature is None
        return sources if step.func is None or is_elementwise else None
    return sources if isinstance(step, ONE_TO_ONE_STEPS) else None


def _trace_column_transformer(step: ColumnTransformer, sources: np.ndarray) -> np.ndarray | None:
    parts = []
    for name, inner, _ in step.transformers_:
        outputs = step.output_indices_[name]
        if outputs.stop == outputs.start:
            continue
        part = _trace_columns(_steps(inner), sources[step._transformer_to_input_indices[name]])
        if part is None:
            return None
        parts.append(part)
    return np.concatenate(parts)
