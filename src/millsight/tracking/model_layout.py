"""What is where in a saved model's folder, and what MLflow is told about it."""

from dataclasses import dataclass

CODE_FOLDER = "code"
DATA_FOLDER = "data/bundle"
CONDA_FILE = "conda.yaml"
PYTHON_ENV_FILE = "python_env.yaml"
REQUIREMENTS_FILE = "requirements.txt"
LOADER_MODULE = "millsight_loader"
NO_LIMIT = 1e300  # Stands for a limit that is not given, since a signature holds no None or infinity.


@dataclass(frozen=True, kw_only=True)
class Description:
    """A model as plain data, for its `MLmodel` file."""

    inputs: tuple[str, ...]
    outputs: dict[str, str]  # Each column's type, as MLflow names it.
    metadata: dict[str, object]
