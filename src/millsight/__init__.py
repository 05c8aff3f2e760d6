"""Explainable quality prediction from small manufacturing tables."""

import os

import lazy_loader

# MLflow reads these as it is imported. Nothing leaves the user's machine unless they ask for it.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")

# Each export is imported on first use, so that a command loads only what it needs. The stub lists them again, since a
# saved model imports this package from its own zip archive, in which `attach_stub` could not open the stub.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "api.advice": ["design_best", "suggest"],
        "api.checking": ["check"],
        "api.design_next": ["design_next"],
        "api.design_sample": ["design_sample"],
        "api.predicting": ["load", "predict"],
        "api.registry": ["compare", "list_models", "promote", "rollback"],
        "api.training": ["train"],
        "api.watching": ["monitor", "retrain", "why"],
        "api.window": ["design_window"],
        "tables.reading": ["read_table"],
        "workflows.workspace": ["Workspace"],
    },
)


def _load_pyfunc(path: str) -> object:
    """MLflow's way into a saved model. Saved models name this function, so it can never move."""
    from pathlib import Path

    from millsight.tracking.saved import Served, read_bundle

    return Served(read_bundle(Path(path)))
