"""The `MLmodel` file, by which MLflow knows a saved model, and the code that it names."""

from pathlib import Path

from mlflow import pyfunc
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, ParamSchema, ParamSpec, Schema

from millsight.tracking.model_layout import (
    CODE_FOLDER,
    CONDA_FILE,
    DATA_FOLDER,
    LOADER_MODULE,
    NO_LIMIT,
    PYTHON_ENV_FILE,
    Description,
)
from millsight.tracking.packed_code import write_code


def write_flavour(description: Description, folder: Path, *, run_id: str | None, model_id: str | None) -> None:
    """As for any custom flavour. `pyfunc.save_model` would first read the file list of every installed package."""
    write_code(folder / CODE_FOLDER)
    model = Model(
        run_id=run_id,
        model_id=model_id,
        signature=_signature(description),
        metadata=description.metadata,
        model_size_bytes=sum(path.stat().st_size for path in (folder / DATA_FOLDER).iterdir()),
    )
    pyfunc.add_to_model(
        model,
        loader_module=LOADER_MODULE,
        data=DATA_FOLDER,
        code=CODE_FOLDER,
        conda_env=CONDA_FILE,
        python_env=PYTHON_ENV_FILE,
        streamable=False,
    )
    model.save(str(folder / "MLmodel"))


def _signature(description: Description) -> ModelSignature:
    """Inputs are of any type, as MLflow's own types refuse integers, blanks or categories. The bundle checks them."""
    params = [
        ParamSpec("explain", "boolean", default=False),
        ParamSpec("level", "double", default=0.0),
        ParamSpec("min", "double", default=-NO_LIMIT),
        ParamSpec("max", "double", default=NO_LIMIT),
    ]
    return ModelSignature(
        inputs=Schema([ColSpec(AnyType(), name) for name in description.inputs]),
        outputs=Schema([ColSpec(kind, name) for name, kind in description.outputs.items()]),
        params=ParamSchema(params),
    )
