"""See a fitted model, Millsight's or scikit-learn's, as a column-by-column encoding followed by a form."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn import ensemble, impute, linear_model, preprocessing, svm, tree
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.feature_selection import SelectorMixin
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import Pipeline

from millsight.data.encoder import as_frame
from millsight.explain.agnostic_shapley import Function
from millsight.models.conversion import booster_form, forest_form, linear_form, rbf_form
from millsight.models.foreign import Foreign
from millsight.models.forms import Form, Kernel, Sum

AFFINE = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.RobustScaler,
    preprocessing.MaxAbsScaler,
)
ONE_TO_ONE = (*AFFINE, preprocessing.QuantileTransformer, preprocessing.PowerTransformer, preprocessing.OrdinalEncoder)
FORESTS = (
    tree.BaseDecisionTree,
    ensemble.RandomForestRegressor,
    ensemble.RandomForestClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.ExtraTreesClassifier,
)
NOT_LINEAR = (linear_model.PoissonRegressor, linear_model.GammaRegressor, linear_model.TweedieRegressor)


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
        return View(matrix, owners[encoder.players], exact(model.form_, matrix), model.output_scale)
    *steps, last = _steps(model)
    named = hasattr(model, "feature_names_in_")
    if (players := _owners(steps, np.arange(table.shape[1]))) is not None:
        matrix = table if named else table.to_numpy()
        for step in steps:
            matrix = step.transform(matrix)
        matrix = matrix.toarray() if issparse(matrix) else matrix
        numeric = as_frame(matrix).dtypes.map(pd.api.types.is_numeric_dtype).all()
        if numeric and (known := known_form(last, matrix := np.asarray(matrix, dtype=float))):
            return View(matrix, players, *known)
    whole = Foreign(model)
    codes, decode = _coded(table)
    function = (lambda X: whole(decode(X))) if named else (lambda X: whole(decode(X).to_numpy()))
    return View(codes, np.arange(table.shape[1]), function, whole.output_scale)


def exact(form: Form, sample: np.ndarray) -> Form:
    """The form with each user's estimator replaced by its arrays, where they are known and on the same scale."""
    if isinstance(form, Sum):
        return replace(form, parts=tuple(exact(part, sample) for part in form.parts))
    if isinstance(form, Foreign) and (known := known_form(form.estimator, sample)) and known[1] == form.output_scale:
        return known[0]
    return form


def known_form(model: Any, sample: np.ndarray) -> tuple[Form, str] | None:
    """The model's form and the name of its scale, or None."""
    if hasattr(model, "form_"):
        return None if getattr(model, "encoder_", None) else (model.form_, model.output_scale)
    classes = hasattr(model, "classes_")
    kind, library = getattr(model, "kernel", "linear"), type(model).__module__
    if isinstance(model, FORESTS) and model.n_outputs_ == 1:
        return forest_form(model), "probability" if classes else "prediction"
    if library.startswith("xgboost") and model.booster in (None, "gbtree") and np.isnan(model.missing):
        identity = model.objective in ("reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror")
        return (booster_form(model, sample), "log-odds" if classes else "prediction") if classes or identity else None
    if isinstance(model, svm.SVC | svm.NuSVC) and len(model.classes_) > 2:
        return None
    if isinstance(model, svm.SVR | svm.NuSVR | svm.SVC | svm.NuSVC) and kind == "rbf":
        return rbf_form(model), "margin" if classes else "prediction"
    linear = library.startswith(("sklearn.linear_model", "sklearn.svm")) and not isinstance(model, NOT_LINEAR)
    if linear and kind == "linear" and hasattr(model, "coef_"):
        scale = "log-odds" if isinstance(model, linear_model.LogisticRegression) else "margin"
        return linear_form(model), scale if classes else "prediction"
    if isinstance(model, ensemble.GradientBoostingRegressor | ensemble.GradientBoostingClassifier):
        return _boosted(model, sample)
    form = _regression_form(model, sample)
    return None if form is None else (form, "prediction")


def _regression_form(model: Any, sample: np.ndarray) -> Form | None:
    if isinstance(model, KernelRidge) and model.kernel in ("rbf", "laplacian"):
        rates = np.full(sample.shape[1], model.gamma or 1 / sample.shape[1])
        weights = model.dual_coef_.reshape(len(model.X_fit_), -1)
        return Kernel(
            _dense(model.X_fit_), weights, np.zeros(weights.shape[1]), rates, 2 if model.kernel == "rbf" else 1
        )
    if isinstance(model, GaussianProcessRegressor) and (shape := _rbf_shape(model.kernel_)):
        weights = model.alpha_.reshape(len(model.X_train_), -1) * shape[0] * model._y_train_std
        intercept = np.zeros(weights.shape[1]) + model._y_train_mean
        return Kernel(_dense(model.X_train_), weights, intercept, np.zeros(sample.shape[1]) + shape[1])
    if isinstance(model, TransformedTargetRegressor) and isinstance(model.transformer_, AFFINE):
        inner = known_form(model.regressor_, sample)
        if inner and model.transformer_.n_features_in_ == 1:
            zero, one = model.transformer_.inverse_transform([[0.0], [1.0]])
            return Sum((inner[0],), one - zero, zero)
    return None


def _rbf_shape(kernel: Any) -> tuple[float, Any] | None:
    """The amplitude and rates of constant × RBF + white noise."""
    if type(kernel) is kernels.RBF:
        return 1.0, 0.5 / np.square(kernel.length_scale)
    if isinstance(kernel, kernels.Sum | kernels.Product):
        for one, other in ((kernel.k1, kernel.k2), (kernel.k2, kernel.k1)):
            if isinstance(kernel, kernels.Sum) and isinstance(one, kernels.WhiteKernel):
                return _rbf_shape(other)
            if (
                isinstance(kernel, kernels.Product)
                and isinstance(one, kernels.ConstantKernel)
                and (shape := _rbf_shape(other))
            ):
                return shape[0] * one.constant_value, shape[1]
    return None


def _boosted(model: Any, sample: np.ndarray) -> tuple[Form, str] | None:
    if model.estimators_.shape[1] > 1 or model.init not in (None, "zero"):
        return None
    trees, weight = forest_form(model), model.learning_rate * len(model.estimators_)
    intercept = model._raw_predict_init(sample[:1])[0]
    return Sum((trees,), np.array([weight]), intercept), "log-odds" if hasattr(model, "classes_") else "prediction"


def _dense(matrix: Any) -> np.ndarray:
    return np.asarray(matrix.toarray() if issparse(matrix) else matrix, dtype=float)


def _steps(model: Any) -> list[Any]:
    if isinstance(model, Pipeline):
        return [inner for _, step in model.steps for inner in _steps(step)]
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
