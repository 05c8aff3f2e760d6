"""Shapley values and interactions of any fitted model, as `shap.Explanation` objects in the user's columns."""

from typing import Any

import numpy as np
import pandas as pd
import shap

from millsight.dataset.bounds import Bounds
from millsight.errors import UserError
from millsight.explain.shapley.dispatch import BACKGROUND_ROWS, COALITIONS, attribute
from millsight.explain.shapley.game import Game
from millsight.explain.shapley.pipelines import trained_on, view
from millsight.preparation.encoder import as_frame
from millsight.sampling import sample_rows


def shap_values(
    model: Any, X: Any, background: Any = None, *, coalitions: int = COALITIONS, random_state: int = 0
) -> shap.Explanation:
    """Interventional Shapley values, of shape (rows, columns), with a last axis for more than two classes.

    Every row of `background` is used; without one, 100 rows of `X` are. The result's `method` says how the values
    were found, and `output_scale` what they add up to. Kernel, linear and tree models are exact. So are others while
    2^columns is at most `coalitions`; beyond that they are sampled, and `error_std` holds the standard errors.

    >>> from sklearn.linear_model import LinearRegression
    >>> table = pd.DataFrame({"twist": [1.0, 2.0, 3.0], "speed": [5.0, 4.0, 6.0]})
    >>> explanation = shap_values(LinearRegression().fit(table, 10 * table.twist), table)
    >>> explanation.method, explanation[:, "twist"].values.round(6).tolist()
    ('linear', [-10.0, 0.0, 10.0])
    """
    return _explain(model, X, background, False, coalitions, random_state)


def interaction_values(
    model: Any, X: Any, background: Any = None, *, coalitions: int = COALITIONS, random_state: int = 0
) -> shap.Explanation:
    """As `shap_values`, of shape (rows, columns, columns): main effects on the diagonal, half of each pair off it."""
    return _explain(model, X, background, True, coalitions, random_state)


def _explain(model: Any, X: Any, background: Any, pairs: bool, coalitions: int, seed: int) -> shap.Explanation:
    if not hasattr(model, "predict"):
        raise UserError(f"Give the fitted model itself, which has a `predict` method, not a {type(model).__name__}.")
    X = _as_trained(model, X)
    background = (
        X.iloc[sample_rows(len(X), BACKGROUND_ROWS, seed)] if background is None else _as_trained(model, background, X)
    )
    if X.empty or background.empty:
        raise UserError("There must be at least one row to explain and one background row.")
    seen = view(model, pd.concat([X, background], ignore_index=True))
    among = np.arange(X.shape[1] if pairs else 0)
    game = Game(seen.matrix[: len(X)], seen.matrix[len(X) :], seen.players, X.shape[1], among)
    typical = seen.form(game.background).mean(axis=0)
    bounds = model.bounds if isinstance(getattr(model, "bounds", None), Bounds) else Bounds()
    found = attribute(seen.form, game, coalitions, seed).within(bounds, typical)
    values, variance = found.values, found.variance
    if pairs:
        values, variance = found.with_main_effects(among), np.zeros_like(found.pairs) + found.pair_variance
        variance[:, among, among] = found.variance + variance.sum(axis=2)
    base = np.tile(bounds.clip(typical), (len(X), 1))
    output = 0 if values.shape[-1] == 1 else slice(None)
    explanation = shap.Explanation(
        values[..., output],
        base_values=base[..., output],
        data=X.to_numpy(),
        feature_names=list(X.columns),
        error_std=np.sqrt(variance)[..., output] if "sampled" in found.method else None,
    )
    explanation.method, explanation.output_scale = found.method, seen.output_scale
    return explanation


def _as_trained(model: Any, X: Any, like: pd.DataFrame | None = None) -> pd.DataFrame:
    """A table with the model's columns, in the model's order."""
    if hasattr(model, "explained_table"):  # A trained Millsight model reads and assembles rows as its `predict` does.
        table = model.explained_table(X.to_frame().T.infer_objects() if isinstance(X, pd.Series) else X)
        return table if like is None else table.reindex(columns=like.columns)
    if (names := trained_on(model, "feature_names_in_")) is None and like is not None:
        names = like.columns
    labelled = isinstance(X, pd.DataFrame | pd.Series)
    if not labelled and np.ndim(np.asarray(X)) not in (1, 2):
        raise UserError(f"Rows are a DataFrame or a dense array, and these are a {type(X).__name__}.")
    table = as_frame(
        X.to_frame().T.infer_objects() if isinstance(X, pd.Series) else X if labelled else np.atleast_2d(X)
    )
    if labelled and names is not None:
        if missing := [name for name in names if name not in table]:
            raise UserError(f"The model needs columns that the table lacks: {', '.join(missing)}.")
        return table[list(names)]
    if (width := trained_on(model, "n_features_in_") if names is None else len(names)) not in (None, table.shape[1]):
        raise UserError(f"The model takes {width} columns, and the table has {table.shape[1]}.")
    return table if names is None else table.set_axis(list(names), axis=1)
