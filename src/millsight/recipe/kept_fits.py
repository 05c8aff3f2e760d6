"""A fitted recipe in a cache, so that the repeat of a run that broke off does not fit it again."""

from collections.abc import Mapping

from sklearn.base import clone

from millsight.recipe.cache import Cache, is_plain
from millsight.recipe.recipe import Recipe


def keep_fit(cache: Cache, key: str, fit: Recipe) -> None:
    """Keep all that the recipe learned and, of its `model_`, what is plain data. Predictions come from `predictor_`."""
    if cache.folder is None:
        return
    of_recipe = _learned(vars(fit))
    del of_recipe["model_"]
    of_model = {name: value for name, value in _learned(vars(fit.model_)).items() if is_plain(value)}
    cache.put(key, {"recipe": of_recipe, "model": of_model})


def kept_fit(cache: Cache, key: str, recipe: Recipe) -> Recipe | None:
    """The recipe as `keep_fit` left it, if it did."""
    entry = cache.get(key, recipe.trusted)
    if entry is None:
        return None
    fit = clone(recipe)
    vars(fit).update(_learned(entry["recipe"]))
    fit.model_ = clone(recipe.model).set_params(**fit.params_)
    vars(fit.model_).update(_learned(entry["model"]))
    return fit


def _learned(attributes: Mapping[str, object]) -> dict[str, object]:
    """Those that fitting sets, by scikit-learn's convention."""
    return {name: value for name, value in attributes.items() if name.endswith("_") and not name.startswith("_")}
