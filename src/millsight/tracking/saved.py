"""The saved model: an MLflow model whose data are one JSON document and plain arrays."""

import json
import warnings
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from mlflow import pyfunc
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, ParamSchema, ParamSpec, Schema

from millsight.data.portable import pack, unpack
from millsight.errors import UserError
from millsight.recipe.bundle import Bundle

FORMAT_VERSION = 2


def write_bundle(bundle: Bundle, folder: Path) -> None:
    arrays: dict[str, Any] = {}
    document = {"format_version": FORMAT_VERSION, "millsight": version("millsight"), "bundle": pack(bundle, arrays)}
    folder.mkdir()
    (folder / "bundle.json").write_text(json.dumps(document), encoding="utf-8")
    np.savez_compressed(folder / "arrays.npz", allow_pickle=False, **arrays)


def read_bundle(folder: str | Path) -> Bundle:
    try:
        document = json.loads(Path(folder, "bundle.json").read_text(encoding="utf-8"))
    except FileNotFoundError:
        raise UserError(f"{Path(folder).parent} does not hold a Millsight model.") from None
    if document["format_version"] > FORMAT_VERSION:
        raise UserError(
            f"This model was saved by Millsight {document['millsight']} in format {document['format_version']}, and "
            f"this Millsight reads formats up to {FORMAT_VERSION}. Upgrade Millsight."
        )
    with np.load(Path(folder, "arrays.npz"), allow_pickle=False) as arrays:
        return unpack(document["bundle"], arrays)


def load_folder(folder: Path) -> Bundle:
    return read_bundle(folder / "data" / "bundle")


def save_model(bundle: Bundle, path: Path, run_id: str | None = None, model_id: str | None = None) -> None:
    with TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*input example")  # An example would be a row of the user's data.
        write_bundle(bundle, Path(scratch, "bundle"))
        pyfunc.save_model(
            path,
            loader_module="millsight",
            data_path=str(Path(scratch, "bundle")),
            mlflow_model=Model(run_id=run_id, model_id=model_id),
            signature=_signature(bundle),
            pip_requirements=[f"mlflow=={version('mlflow')}"],  # Millsight is not on PyPI, so its name must not be.
            metadata={"format_version": FORMAT_VERSION, "target": bundle.target},
        )


def _signature(bundle: Bundle) -> ModelSignature:
    """Inputs are of any type, as MLflow's own types refuse integers, blanks or categories. The bundle checks them."""
    if bundle.classes:
        kind = {"i": "long", "f": "double", "b": "boolean"}.get(np.array(bundle.classes).dtype.kind, "string")
        outputs = {"prediction": kind, **{f"probability_{label}": "double" for label in bundle.classes}}
    else:
        outputs = dict.fromkeys(("prediction", "lower", "upper"), "double")
    return ModelSignature(
        Schema([ColSpec(AnyType(), name) for name in bundle.formats]),
        Schema([ColSpec(kind, name) for name, kind in (outputs | {"out_of_range": "boolean"}).items()]),
        ParamSchema([ParamSpec("explain", "boolean", False), ParamSpec("level", "double", 0.0)]),
    )


@dataclass(frozen=True)
class Served:
    bundle: Bundle

    def predict(self, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        params = params or {}
        try:
            return self.bundle.predict(model_input, params.get("explain", False), params.get("level") or None)
        except UserError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from error

    def get_raw_model(self) -> Bundle:
        return self.bundle
