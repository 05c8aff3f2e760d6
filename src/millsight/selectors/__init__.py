"""Input selectors, as scikit-learn transformers."""

from millsight.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    {
        "Boruta": "boruta",
        "Chi2": "chi2",
        "Lasso": "lasso",
        "MutualInfo": "mutual_info",
        "Pearson": "pearson",
        "RFESHAP": "rfe_shap",
        "SVRRFE": "svr_rfe",
    },
)
