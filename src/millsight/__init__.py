"""Explainable quality prediction from small manufacturing tables."""

import os
from typing import Any

from millsight.lazy import exports

# MLflow reads these as it is imported. Nothing leaves the user's machine unless they ask for it.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")

__getattr__, __all__ = exports(
    __name__,
    {
        "compare": "workflows.compare",
        "design_best": "workflows.design",
        "design_sample": "workflows.design",
        "load": "workflows.predict",
        "promote": "workflows.promote",
        "read_table": "tables.reading",
        "rollback": "workflows.promote",
        "suggest": "workflows.suggest",
        "train": "workflows.train",
    },
)


def _load_pyfunc(path: str) -> Any:
    """MLflow's way into a saved model. Saved models name this function, so it can never move."""
    from millsight.tracking.saved import Served, read_bundle

    return Served(read_bundle(path))
