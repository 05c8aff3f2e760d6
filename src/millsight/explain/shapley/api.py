"""Shapley values and interactions of any fitted model, as `shap.Explanation` objects in the user's columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import shap
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from millsight.dataset.bounds import Bounds
from millsight.errors import UserError
from millsight.explain.shapley.agnostic import SAMPLED
from millsight.explain.shapley.dispatch import COALITIONS, MAX_BACKGROUND_ROWS, attribute
from millsight.explain.shapley.game import Attribution, Game, set_diagonals
from millsight.explain.shapley.pipelines import training_names, training_width, view
from millsight.preparation.encoder import as_frame
from millsight.sampling import sample_rows


def shap_values(
    model: BaseEstimator,
    X: ArrayLike,
    background: ArrayLike | None = None,
    *,
    coalitions: int = COALITIONS,
    random_state: int = 0,
) -> shap.Explanation:
    """Compute interventional Shapley values, exactly for kernel, linear and tree models.

    Parameters
    ----------
    model : estimator
        Any fitted model with `predict`: a scikit-learn estimator or pipeline, an XGBoost model, or one of Millsight's.
    X : DataFrame, Series or ndarray
        The rows to explain, as the model takes them. A Series or a flat array is one row.
    background : DataFrame or ndarray, optional
        The rows from which an absent input takes its value. All are used. The default is 100 rows of `X`.
    coalitions : int, default=1024
        For a model with no exact method: about how many coalitions to evaluate for each row and background row.
        While 2 ** n_features is no more than this, the result is still exact.
    random_state : int, default=0
        Seeds the default background and any sampling.

    Returns
    -------
    shap.Explanation
        Its `values` have the shape (n_samples, n_features), with a last axis for more than two classes. Its `method`
        says how they were found, and `output_scale` what they add up to. If they were sampled, `error_std` holds
        their standard errors.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.linear_model import LinearRegression
    >>> table = pd.DataFrame({"twist": [1.0, 2.0, 3.0], "speed": [5.0, 4.0, 6.0]})
    >>> explanation = shap_values(LinearRegression().fit(table, 10 * table.twist), table)
    >>> explanation.method, explanation[:, "twist"].values.round(6).tolist()
    ('linear', [-10.0, 0.0, 10.0])
    """
    solved = _solve(model, X, background, with_pairs=False, coalitions=coalitions, seed=random_state)
    return _as_explanation(solved, solved.attribution.values, solved.attribution.variance)


def interaction_values(
    model: BaseEstimator,
    X: ArrayLike,
    background: ArrayLike | None = None,
    *,
    coalitions: int = COALITIONS,
    random_state: int = 0,
) -> shap.Explanation:
    """Split each Shapley value into a main effect and its interactions with every other input.

    Parameters
    ----------
    model : estimator
        Any fitted model with `predict`: a scikit-learn estimator or pipeline, an XGBoost model, or one of Millsight's.
    X : DataFrame, Series or ndarray
        The rows to explain, as the model takes them. A Series or a flat array is one row.
    background : DataFrame or ndarray, optional
        The rows from which an absent input takes its value. All are used. The default is 100 rows of `X`.
    coalitions : int, default=1024
        For a model with no exact method: about how many coalitions to evaluate for each row and background row.
        While 2 ** n_features is no more than this, the result is still exact.
    random_state : int, default=0
        Seeds the default background and any sampling.

    Returns
    -------
    shap.Explanation
        As from `shap_values`, with `values` of shape (n_samples, n_features, n_features). Main effects are on the
        diagonal, and half of each pair's interaction is on either side of it.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = DecisionTreeRegressor().fit(X, [0, 0, 0, 8])
    >>> interaction_values(model, X=[1, 1], background=[0, 0]).values.tolist()
    [[[0.0, 4.0], [4.0, 0.0]]]
    """
    solved = _solve(model, X, background, with_pairs=True, coalitions=coalitions, seed=random_state)
    attribution = solved.attribution
    matrices = attribution.with_main_effects(among=np.arange(solved.table.shape[1]))
    variance = np.zeros_like(attribution.pairs) + attribution.pair_variance
    set_diagonals(variance, attribution.variance + variance.sum(axis=2))
    return _as_explanation(solved, matrices, variance)


class _Solved(NamedTuple):
    table: pd.DataFrame  # The explained rows, in the model's columns.
    attribution: Attribution
    base: np.ndarray  # The background's mean scores.
    output_scale: str


def _solve(
    model: BaseEstimator, X: ArrayLike, background: ArrayLike | None, *, with_pairs: bool, coalitions: int, seed: int
) -> _Solved:
    if not hasattr(model, "predict"):
        raise UserError(f"Give the fitted model itself, which has a `predict` method, not a {type(model).__name__}.")
    table = _in_models_columns(model, X)
    if background is None:
        background_table = table.iloc[sample_rows(len(table), MAX_BACKGROUND_ROWS, seed=seed)]
    else:
        background_table = _in_models_columns(model, background, like=table)
    if table.empty or background_table.empty:
        raise UserError("There must be at least one row to explain and one background row.")

    n_rows, n_inputs = table.shape
    encoded = view(model, pd.concat([table, background_table], ignore_index=True))
    game = Game(
        rows=encoded.matrix[:n_rows],
        background=encoded.matrix[n_rows:],
        players=encoded.players,
        size=n_inputs,
        among=np.arange(n_inputs if with_pairs else 0),
    )
    base = encoded.form(game.background).mean(axis=0)
    bounds = model.bounds if isinstance(getattr(model, "bounds", None), Bounds) else Bounds()
    attribution = attribute(encoded.form, game, coalitions=coalitions, seed=seed).within(bounds, base)
    return _Solved(table=table, attribution=attribution, base=bounds.clip(base), output_scale=encoded.output_scale)


def _as_explanation(solved: _Solved, values: np.ndarray, variance: np.ndarray | float) -> shap.Explanation:
    """A single output loses its axis, as in the `shap` package."""
    outputs = 0 if values.shape[-1] == 1 else slice(None)
    method = solved.attribution.method
    explanation = shap.Explanation(
        values[..., outputs],
        base_values=np.tile(solved.base, (len(values), 1))[..., outputs],
        data=solved.table.to_numpy(),
        feature_names=list(solved.table.columns),
        error_std=np.sqrt(variance)[..., outputs] if SAMPLED in method else None,
    )
    explanation.method = method
    explanation.output_scale = solved.output_scale
    return explanation


def _in_models_columns(model: BaseEstimator, X: ArrayLike, like: pd.DataFrame | None = None) -> pd.DataFrame:
    """A table with the model's columns, in the model's order. Where the model has no names, `like` gives them."""
    rows = X.to_frame().T.infer_objects() if isinstance(X, pd.Series) else X
    if hasattr(model, "explained_table"):  # A trained Millsight model reads and assembles rows as its `predict` does.
        table = model.explained_table(rows)
        return table if like is None else table.reindex(columns=like.columns)
    names = training_names(model)
    if names is None and like is not None:
        names = like.columns
    table = _as_table(rows)
    if names is None:
        _check_width(table, training_width(model))
        return table
    if isinstance(rows, pd.DataFrame):
        return _named_columns(table, names)
    _check_width(table, len(names))
    return table.set_axis(list(names), axis=1)


def _as_table(rows: ArrayLike) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return as_frame(rows)
    array = np.asarray(rows)
    if array.ndim not in (1, 2):
        raise UserError(f"Rows are a DataFrame or a dense array, and these are a {type(rows).__name__}.")
    return as_frame(np.atleast_2d(array))


def _named_columns(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    missing = [name for name in names if name not in table]
    if missing:
        raise UserError(f"The model needs columns that the table lacks: {', '.join(missing)}.")
    return table[list(names)]


def _check_width(table: pd.DataFrame, width: int | None) -> None:
    if width is not None and table.shape[1] != width:
        raise UserError(f"The model takes {width} columns, and the table has {table.shape[1]}.")
