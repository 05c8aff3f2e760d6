"""Model families, as scikit-learn estimators."""

from millsight.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    {
        "AutoClassifier": "auto",
        "AutoRegressor": "auto",
        "BPClassifier": "networks.bp",
        "BPRegressor": "networks.bp",
        "CNNRegressor": "networks.cnn",
        "CNNSVRegressor": "networks.cnn",
        "ForestClassifier": "trees.forest",
        "ForestRegressor": "trees.forest",
        "GPClassifier": "gp.process",
        "GPRegressor": "gp.process",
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
