"""Model families, as scikit-learn estimators."""

from millsight.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    {
        "AutoClassifier": "auto",
        "AutoRegressor": "auto",
        "BPClassifier": "bp",
        "BPRegressor": "bp",
        "CNNRegressor": "cnn",
        "CNNSVRegressor": "cnn",
        "ForestClassifier": "forest",
        "ForestRegressor": "forest",
        "GPClassifier": "gp",
        "GPRegressor": "gp",
        "LinearClassifier": "linear",
        "LinearRegressor": "linear",
        "SVClassifier": "svr",
        "SVRegressor": "svr",
        "TreeClassifier": "tree",
        "TreeRegressor": "tree",
        "XGBoostClassifier": "xgboost",
        "XGBoostRegressor": "xgboost",
    },
)
