"""The records of MLflow's that this package hands out, for the layers above it, which never import MLflow."""

from mlflow.entities import Dataset, LoggedModel, Run
from mlflow.entities.model_registry import ModelVersion

__all__ = ["Dataset", "LoggedModel", "ModelVersion", "Run"]
