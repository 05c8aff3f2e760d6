"""The exact form of a scikit-learn or XGBoost estimator, where one is known."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import cross_decomposition, ensemble, linear_model, preprocessing, svm, tree
from sklearn.compose import TransformedTargetRegressor
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.kernel_ridge import KernelRidge

from millsight.forms.base import Form, Kernel, Linear, Sum
from millsight.forms.from_sklearn import booster_form, forest_form, join_trees, linear_form, rbf_form

AFFINE = (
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
NOT_LINEAR = (linear_model.PoissonRegressor, linear_model.GammaRegressor, linear_model.TweedieRegressor)


def known_form(model: Any, given: Any, sample: np.ndarray) -> tuple[Form, str] | None:
    """The model's form and the name of its scale, if the form gives the model's own answers on these rows.

    `given` holds the rows as the model takes them, and `sample` holds them as the form does.
    """
    if (known := _read(model, sample)) is None or hasattr(model, "form_"):
        return known
    own = np.reshape(_answers(model, given, known[1]), (len(sample), -1))  # First: only the model checks its input.
    ours = known[0](sample)
    return known if own.shape == ours.shape and np.allclose(ours, own, 1e-5, 1e-4 * np.ptp(own) + 1e-9) else None


def _answers(model: Any, given: Any, scale: str) -> np.ndarray:
    if scale == "prediction":
        return model.predict(given)
    if scale == "probability":
        return model.predict_proba(given)[:, int(len(model.classes_) == 2) :]
    return model.predict(given, output_margin=True) if is_xgboost(model) else model.decision_function(given)


def is_xgboost(model: Any) -> bool:
    return hasattr(model, "get_booster")


def _read(model: Any, sample: np.ndarray) -> tuple[Form, str] | None:
    if hasattr(model, "form_"):
        return None if getattr(model, "encoder_", None) else (model.form_, model.output_scale)
    model = _dense(model)
    classes = hasattr(model, "classes_")
    kind, library = getattr(model, "kernel", "linear"), type(model).__module__
    if isinstance(model, FORESTS) and model.n_outputs_ == 1:
        return forest_form(model), "probability" if classes else "prediction"
    if is_xgboost(model):
        plain = model.booster in (None, "gbtree") and np.isnan(model.missing) and not model.multi_strategy
        plain = plain and "c" not in (model.get_booster().feature_types or ())
        scale = "prediction" if not classes else "margin" if model.objective == "binary:hinge" else "log-odds"
        return (booster_form(model, sample), scale) if plain else None
    if isinstance(model, svm.SVC | svm.NuSVC) and len(model.classes_) > 2:
        return None
    if isinstance(model, svm.SVR | svm.NuSVR | svm.SVC | svm.NuSVC) and kind == "rbf":
        return rbf_form(model), "margin" if classes else "prediction"
    linear = library.startswith(("sklearn.linear_model", "sklearn.svm")) and not isinstance(model, NOT_LINEAR)
    if linear and kind == "linear" and hasattr(model, "coef_"):
        scale = "log-odds" if isinstance(model, linear_model.LogisticRegression) else "margin"
        return linear_form(model), scale if classes else "prediction"
    if isinstance(model, ensemble.GradientBoostingRegressor | ensemble.GradientBoostingClassifier):
        form = _boosted(model, sample)
    elif isinstance(model, ensemble.HistGradientBoostingRegressor | ensemble.HistGradientBoostingClassifier):
        form = _binned(model)
    else:
        form = _regression_form(model, sample)
    scale = "prediction" if not classes else "margin" if getattr(model, "loss", "") == "exponential" else "log-odds"
    return None if form is None else (form, scale)


def _regression_form(model: Any, sample: np.ndarray) -> Form | None:
    if isinstance(model, KernelRidge) and model.kernel in ("rbf", "laplacian"):
        rates = np.full(sample.shape[1], model.gamma or 1 / sample.shape[1])
        weights = model.dual_coef_.reshape(len(model.X_fit_), -1)
        return Kernel(
            np.asarray(model.X_fit_, dtype=float),
            weights,
            np.zeros(weights.shape[1]),
            rates,
            2 if model.kernel == "rbf" else 1,
        )
    if isinstance(model, GaussianProcessRegressor) and (shape := _rbf_shape(model.kernel_)):
        weights = model.alpha_.reshape(len(model.X_train_), -1) * shape[0] * model._y_train_std
        intercept = np.zeros(weights.shape[1]) + model._y_train_mean
        return Kernel(np.asarray(model.X_train_, dtype=float), weights, intercept, np.zeros(sample.shape[1]) + shape[1])
    if isinstance(model, cross_decomposition.PLSRegression):
        return Linear(model.coef_.T, model.intercept_ - model.coef_ @ model._x_mean)
    if isinstance(model, TransformedTargetRegressor) and isinstance(model.transformer_, AFFINE):
        inner = _read(model.regressor_, sample)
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


def _boosted(model: Any, sample: np.ndarray) -> Form | None:
    if model.init not in (None, "zero"):
        return None
    trees, outputs = forest_form(model), model.estimators_.shape[1]
    output = np.repeat(np.arange(len(trees.roots)) % outputs, np.diff(trees.roots, append=len(trees.value)))
    value = trees.value * np.eye(outputs)[output] * model.learning_rate * len(trees.roots)
    return replace(trees, value=value, intercept=model._raw_predict_init(sample[:1])[0])


def _binned(model: Any) -> Form | None:
    """Thresholds are rounded to single precision, as the rows will be."""
    if model.is_categorical_ is not None:
        return None
    trees = []
    for stage in model._predictors:
        for nodes, output in zip((one.nodes for one in stage), np.eye(len(stage)), strict=True):
            sides = np.where(nodes["is_leaf"], -1, np.array([nodes["left"], nodes["right"]], dtype=int)).T
            threshold, value = nodes["num_threshold"].astype(np.float32), np.outer(nodes["value"], output)
            trees.append((nodes["feature_idx"], threshold, sides, nodes["missing_go_to_left"], value))
    return replace(join_trees(trees), intercept=model._baseline_prediction.ravel())


def _dense(model: Any) -> Any:
    """A model fitted on a sparse matrix keeps its support vectors and weights sparse."""
    if sparse := {name: value.toarray() for name, value in vars(model).items() if issparse(value)}:
        vars(model := copy(model)).update(sparse)
    return model
