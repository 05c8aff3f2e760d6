"""The models, selectors and optimizers, in words. The default of each comes first."""

import re
from importlib.util import find_spec

MODELS = {
    "auto": "Automatic (recommended)",
    "gp": "Gaussian process",
    "svr": "Support vector machine",
    "linear": "Linear model",
    "decision_tree": "One decision tree",
    "random_forest": "Random forest",
    "xgboost": "Boosted trees (XGBoost)",
    "bp": "Neural network (BP)",
    "cnn": "Convolutional network (CNN)",
    "cnn_svr": "CNN with SVR",
    "cnn_cbam": "CNN with attention (CBAM)",
    "cnn_cbam_svr": "CNN with attention and SVR",
}
SELECTORS = {
    "none": "Use them all (recommended)",
    "rfe_shap": "Drop the weakest by SHAP (RFE-SHAP)",
    "svr_rfe": "Drop the weakest by SVR (SVR-RFE)",
    "lasso": "Lasso",
    "mutual_info": "Mutual information",
    "chi2": "Chi-squared, for classes",
    "pearson": "Correlation (Pearson)",
    "boruta": "Boruta",
}
OPTIMIZERS = {
    "tpe": "Bayesian search, TPE (recommended)",
    "none": "No tuning",
    "random": "Random search",
    "grid": "Grid search",
    "cmaes": "CMA-ES",
    "iaoa": "Improved arithmetic (IAOA)",
    "aoa": "Arithmetic (AOA)",
    "woa": "Whale (WOA)",
    "hho": "Harris hawks (HHO)",
    "goose": "GOOSE",
}
ON_A_VERSION = {"auto": "Automatic", "least_squares": "Designed experiment"}
PART_OF_A_LABEL = re.compile(r"(?<![^\s(])(model|selector|optimizer)=(\w+)( (?=[\w.]+=))?")


def installed_models() -> dict[str, str]:
    """Without torch, the networks are not offered."""
    has_torch = find_spec("torch") is not None
    return {name: words for name, words in MODELS.items() if has_torch or not name.startswith(("bp", "cnn"))}


def method_in_words(model: str, selector: str = "none") -> str:
    """How a version was made. A user's own model keeps its name.

    >>> method_in_words("gp", "lasso"), method_in_words("auto")
    ('Gaussian process, inputs by lasso', 'Automatic')
    """
    words = (MODELS | ON_A_VERSION).get(model, model)
    return words if selector == "none" else f"{words}, {_selector_in_words(selector)}"


def label_in_words(text: str) -> str:
    """A run's label, or a sentence that holds some. Other settings, and a user's own methods, stay as they were typed.

    >>> label_in_words("model=linear selector=none"), label_in_words("model=mine optimizer=tpe model.depth=2")
    ('Linear model, all inputs', 'model=mine, tuned by tpe, model.depth=2')
    """

    def reworded(found: re.Match[str]) -> str:
        part, name, is_followed = found.groups()
        words = _part_in_words(part, name) or f"{part}={name}"
        return f"{words}, " if is_followed else words

    return PART_OF_A_LABEL.sub(reworded, text)


def _part_in_words(part: str, name: str) -> str | None:
    if part == "model":
        return (MODELS | ON_A_VERSION).get(name)
    if part == "selector":
        return _selector_in_words(name) if name in SELECTORS else None
    if name == "none":
        return "not tuned"
    return f"tuned by {name}" if name in OPTIMIZERS else None


def _selector_in_words(selector: str) -> str:
    return "all inputs" if selector == "none" else f"inputs by {selector.replace('_', '-')}"
