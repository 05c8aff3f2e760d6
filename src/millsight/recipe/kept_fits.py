"""A fitted recipe in a cache, so that the repeat of a run that broke off does not fit it again."""

from typing import Any

from sklearn.base import clone

from millsight.recipe.cache import Cache, is_plain
from millsight.recipe.recipe import Recipe


def keep_fit(cache: Cache, key: str, fit: Recipe) -> Recipe:
    """Keep all that the recipe learned and, of its `model_`, what is plain data. Predictions come from `predictor_`."""
    if cache.folder:
        learned = _learned(fit)
        model = learned.pop("model_")
        cache.put(key, {"recipe": learned, "model": _plain(_learned(model))})
    return fit


def kept_fit(cache: Cache, key: str, recipe: Recipe) -> Recipe | None:
    """The recipe as `keep_fit` left it, if it did."""
    entry = cache.get(key, recipe.trusted)
    if entry is None:
        return None
    fit = clone(recipe)
    vars(fit).update(_fitted_only(entry["recipe"]))
    fit.model_ = clone(recipe.model).set_params(**fit.params_)
    vars(fit.model_).update(_fitted_only(entry["model"]))
    return fit


def _learned(estimator: Any) -> dict[str, Any]:
    return _fitted_only(vars(estimator))


def _fitted_only(attributes: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if name.endswith("_") and not name.startswith("_")}


def _plain(attributes: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if is_plain(value)}
