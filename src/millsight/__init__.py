"""Explainable quality prediction from small manufacturing tables."""

import os

import lazy_loader

# MLflow reads these as it is imported. Nothing leaves the user's machine unless they ask for it.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")

# The exports are in __init__.pyi. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _load_pyfunc(path: str) -> object:
    """MLflow's way into a saved model. Saved models name this function, so it can never move."""
    from pathlib import Path

    from millsight.tracking.saved import Served, read_bundle

    return Served(read_bundle(Path(path)))
