"""The exact form of a scikit-learn or XGBoost estimator, where one is known."""

from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn import cross_decomposition, ensemble, linear_model, preprocessing, svm, tree
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.kernel_ridge import KernelRidge

from millsight.forms import Form, Kernel, Linear, Sum, Trees
from millsight.forms.base import as_outputs
from millsight.forms.evidence import has_own_form
from millsight.forms.from_sklearn import booster_form, forest_form, linear_form, rbf_form
from millsight.forms.trees import Tree, join_trees

AFFINE_SCALERS = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.RobustScaler,
    preprocessing.MaxAbsScaler,
)
FORESTS = (
    tree.BaseDecisionTree,
    ensemble.RandomForestRegressor,
    ensemble.RandomForestClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.ExtraTreesClassifier,
)
BOOSTERS = (ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier)
HISTOGRAM_BOOSTERS = (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier)
SUPPORT_VECTOR_CLASSIFIERS = (svm.SVC, svm.NuSVC)
SUPPORT_VECTOR_MACHINES = (svm.SVR, svm.NuSVR, *SUPPORT_VECTOR_CLASSIFIERS)
MODELS_WITH_A_LINK = (linear_model.PoissonRegressor, linear_model.GammaRegressor, linear_model.TweedieRegressor)
KERNEL_RIDGE_POWERS = {"laplacian": 1, "rbf": 2}

# How far a form may be from its model's own scores, which XGBoost computes in single precision.
RELATIVE_TOLERANCE = 1e-5
TOLERANCE_SHARE_OF_RANGE = 1e-4
ABSOLUTE_TOLERANCE = 1e-9


class KnownForm(NamedTuple):
    """A form, and the name of the scale that its scores are on."""

    form: Form
    scale: str


def known_form(model: BaseEstimator, given: ArrayLike, sample: np.ndarray) -> KnownForm | None:
    """The model's form, if one is known that gives the model's own scores on these rows.

    `given` holds the rows as the model takes them, and `sample` holds them as the form does.
    """
    known = _read(model, sample)
    if known is None or has_own_form(model):
        return known
    # The model goes first, since only it checks its input.
    expected = np.reshape(_own_scores(model, given, known.scale), (len(sample), -1))
    scores = known.form(sample)
    tolerance = TOLERANCE_SHARE_OF_RANGE * np.ptp(expected) + ABSOLUTE_TOLERANCE
    if scores.shape == expected.shape and np.allclose(scores, expected, rtol=RELATIVE_TOLERANCE, atol=tolerance):
        return known
    return None


def is_xgboost(model: BaseEstimator) -> bool:
    """Whether this is one of XGBoost's estimators. Asking does not import XGBoost."""
    return hasattr(model, "get_booster")


def _own_scores(model: BaseEstimator, given: ArrayLike, scale: str) -> np.ndarray:
    if scale == "prediction":
        return model.predict(given)
    if scale == "probability":
        return as_outputs(model.predict_proba(given))
    if is_xgboost(model):
        return model.predict(given, output_margin=True)
    return model.decision_function(given)


def _read(model: BaseEstimator, sample: np.ndarray) -> KnownForm | None:
    """The form that the model's attributes describe, not yet checked against its scores."""
    if has_own_form(model):
        return KnownForm(model.form_, model.output_scale)
    form = _form(_with_dense_arrays(model), sample)
    return None if form is None else KnownForm(form, _scale(model))


def _scale(model: BaseEstimator) -> str:
    if not hasattr(model, "classes_"):
        return "prediction"
    if isinstance(model, FORESTS):
        return "probability"
    if is_xgboost(model):
        return "margin" if model.objective == "binary:hinge" else "log-odds"
    if isinstance(model, BOOSTERS + HISTOGRAM_BOOSTERS):
        return "margin" if model.loss == "exponential" else "log-odds"
    return "log-odds" if isinstance(model, linear_model.LogisticRegression) else "margin"


def _form(model: BaseEstimator, sample: np.ndarray) -> Form | None:
    if isinstance(model, FORESTS):
        return forest_form(model) if model.n_outputs_ == 1 else None
    if is_xgboost(model):
        return booster_form(model, sample) if _has_plain_trees(model) else None
    if isinstance(model, BOOSTERS):
        return _boosting_form(model, sample)
    if isinstance(model, HISTOGRAM_BOOSTERS):
        return _histogram_boosting_form(model)
    if isinstance(model, SUPPORT_VECTOR_CLASSIFIERS) and len(model.classes_) > 2:
        return None  # Its scores are votes between pairs of classes.
    if isinstance(model, SUPPORT_VECTOR_MACHINES) and model.kernel == "rbf":
        return rbf_form(model)
    if _is_linear(model):
        return linear_form(model)
    if isinstance(model, cross_decomposition.PLSRegression):
        return Linear(model.coef_.T, model.intercept_ - model.coef_ @ model._x_mean)
    if isinstance(model, KernelRidge):
        return _kernel_ridge_form(model, n_columns=sample.shape[1])
    if isinstance(model, GaussianProcessRegressor):
        return _gaussian_process_form(model, n_columns=sample.shape[1])
    if isinstance(model, TransformedTargetRegressor):
        return _scaled_target_form(model, sample)
    return None


def _with_dense_arrays(model: BaseEstimator) -> BaseEstimator:
    """A model that was fitted on a sparse matrix keeps its support vectors and weights sparse."""
    arrays = {name: value.toarray() for name, value in vars(model).items() if issparse(value)}
    if not arrays:
        return model
    dense = copy(model)
    vars(dense).update(arrays)
    return dense


def _is_linear(model: BaseEstimator) -> bool:
    return (
        type(model).__module__.startswith(("sklearn.linear_model", "sklearn.svm"))
        and not isinstance(model, MODELS_WITH_A_LINK)
        and getattr(model, "kernel", "linear") == "linear"
        and hasattr(model, "coef_")
    )


def _has_plain_trees(model: BaseEstimator) -> bool:
    """Whether an XGBoost model is a sum of one-output trees that split on numbers, with NaN for a blank."""
    feature_types = model.get_booster().feature_types or ()
    return (
        model.booster in (None, "gbtree")
        and np.isnan(model.missing)
        and not model.multi_strategy
        and "c" not in feature_types
    )


def _boosting_form(model: BaseEstimator, sample: np.ndarray) -> Trees | None:
    if model.init not in (None, "zero"):
        return None
    mean = forest_form(model)
    n_trees = len(mean.roots)
    n_outputs = model.estimators_.shape[1]
    sizes = np.diff(mean.roots, append=len(mean.value))
    output_of_node = np.repeat(np.arange(n_trees) % n_outputs, sizes)
    value = mean.value * np.eye(n_outputs)[output_of_node] * model.learning_rate * n_trees
    return replace(mean, value=value, intercept=model._raw_predict_init(sample[:1])[0])


def _histogram_boosting_form(model: BaseEstimator) -> Trees | None:
    if model.is_categorical_ is not None:
        return None
    trees = [
        _histogram_tree(predictor.nodes, output)
        for stage in model._predictors
        for predictor, output in zip(stage, np.eye(len(stage)), strict=True)
    ]
    return replace(join_trees(trees), intercept=model._baseline_prediction.ravel())


def _histogram_tree(nodes: np.ndarray, output: np.ndarray) -> Tree:
    children = np.array([nodes["left"], nodes["right"]], dtype=int)
    return Tree(
        feature=nodes["feature_idx"],
        threshold=nodes["num_threshold"].astype(np.float32),  # The rows will be rounded in the same way.
        children=np.where(nodes["is_leaf"], -1, children).T,
        blank_left=nodes["missing_go_to_left"],
        value=np.outer(nodes["value"], output),
    )


def _kernel_ridge_form(model: KernelRidge, n_columns: int) -> Kernel | None:
    if model.kernel not in list(KERNEL_RIDGE_POWERS):  # A list, since a kernel object cannot be hashed.
        return None
    weights = model.dual_coef_.reshape(len(model.X_fit_), -1)
    return Kernel(
        centres=np.asarray(model.X_fit_, dtype=float),
        weights=weights,
        intercept=np.zeros(weights.shape[1]),
        rates=np.full(n_columns, model.gamma or 1 / n_columns),
        power=KERNEL_RIDGE_POWERS[model.kernel],
    )


def _gaussian_process_form(model: GaussianProcessRegressor, n_columns: int) -> Kernel | None:
    shape = _amplitude_and_rates(model.kernel_)
    if shape is None:
        return None
    amplitude, rates = shape
    weights = model.alpha_.reshape(len(model.X_train_), -1) * amplitude * model._y_train_std
    return Kernel(
        centres=np.asarray(model.X_train_, dtype=float),
        weights=weights,
        intercept=np.zeros(weights.shape[1]) + model._y_train_mean,
        rates=np.zeros(n_columns) + rates,
    )


def _amplitude_and_rates(kernel: kernels.Kernel) -> tuple[float, np.ndarray] | None:
    """Of a kernel that is a constant × RBF + white noise. None for any other."""
    if type(kernel) is kernels.RBF:  # Matérn's kernel is a subclass.
        return 1.0, 0.5 / np.square(kernel.length_scale)
    if not isinstance(kernel, kernels.Sum | kernels.Product):
        return None
    for one, other in ((kernel.k1, kernel.k2), (kernel.k2, kernel.k1)):
        shape = _amplitude_and_rates(other)
        if shape is None:
            continue
        amplitude, rates = shape
        if isinstance(kernel, kernels.Sum) and isinstance(one, kernels.WhiteKernel):
            return amplitude, rates
        if isinstance(kernel, kernels.Product) and isinstance(one, kernels.ConstantKernel):
            return amplitude * one.constant_value, rates
    return None


def _scaled_target_form(model: TransformedTargetRegressor, sample: np.ndarray) -> Sum | None:
    scaler = model.transformer_
    if not isinstance(scaler, AFFINE_SCALERS) or scaler.n_features_in_ != 1:
        return None
    inner = _read(model.regressor_, sample)
    if inner is None:
        return None
    at_zero, at_one = scaler.inverse_transform([[0.0], [1.0]])
    return Sum((inner.form,), weights=at_one - at_zero, intercept=at_zero)
