"""The saved model: an MLflow model whose data are one JSON document and plain arrays. Reading it needs no MLflow."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TypedDict

import numpy as np
import pandas as pd
import yaml

from millsight.bundle.bundle import Bundle
from millsight.errors import UserError
from millsight.portable import pack, unpack
from millsight.tracking.environment import write_environment
from millsight.tracking.model_layout import DATA_FOLDER, LOADER_MODULE, NO_LIMIT, Description
from millsight.tracking.packed_code import check_code

FORMAT_VERSION = 2
MAX_REASON_CHARACTERS = 200
LABEL_TYPES = {"i": "long", "f": "double", "b": "boolean"}  # MLflow's, by NumPy's kind. Any other is text.


def write_bundle(bundle: Bundle, folder: Path) -> None:
    """Write the model's data into a new folder."""
    arrays: dict[str, np.ndarray] = {}
    document = {"format_version": FORMAT_VERSION, "millsight": version("millsight"), "bundle": pack(bundle, arrays)}
    folder.mkdir(parents=True)
    (folder / "bundle.json").write_text(json.dumps(document), encoding="utf-8")
    np.savez_compressed(folder / "arrays.npz", allow_pickle=False, **arrays)


def read_bundle(folder: Path) -> Bundle:
    """What `write_bundle` wrote, in this format or an earlier one."""
    if not folder.is_dir():
        raise UserError(f"{folder.parent.parent} does not hold a Millsight model.")
    with _as_damage(folder):
        document = json.loads((folder / "bundle.json").read_text(encoding="utf-8"))
        if document["format_version"] > FORMAT_VERSION:
            raise UserError(
                f"This model was saved by Millsight {document['millsight']} in format {document['format_version']}, "
                f"and this Millsight reads formats up to {FORMAT_VERSION}. Upgrade Millsight."
            )
        with (folder / "arrays.npz").open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            bundle = unpack(document["bundle"], arrays)
        if not isinstance(bundle, Bundle):
            raise TypeError("bundle.json holds no model")
        return bundle


def load_folder(folder: Path) -> Bundle:
    """The model in the folder of an MLflow model."""
    return read_bundle(folder / DATA_FOLDER)


def load_and_try(folder: Path) -> Bundle:
    """The model, once MLflow has read its description and it has predicted a typical row."""
    from mlflow import pyfunc
    from mlflow.models import Model

    bundle = load_folder(folder)
    with _as_damage(folder):
        description = Model.from_dict(yaml.safe_load((folder / "MLmodel").read_bytes()))
        flavour = description.flavors[pyfunc.FLAVOR_NAME]
        if flavour["loader_module"] == LOADER_MODULE:
            check_code(folder / flavour["code"])
        answer = bundle.evaluate(bundle.encoder_.typical_row())
        if answer.isna().to_numpy().any():
            raise ValueError("it predicts nothing for a typical row")
    return bundle


@contextmanager
def _as_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except ImportError as error:
        raise UserError(f"The model needs a package that is not installed: {error}") from error
    except Exception as error:  # Damaged files can fail in any way.
        reason = " ".join(f"{type(error).__name__}: {error}".split())[:MAX_REASON_CHARACTERS]
        raise UserError(
            f"The model's files in {folder} are damaged ({reason}). Restore them, or use another version."
        ) from error


def save_model(bundle: Bundle, path: Path, *, run_id: str | None = None, model_id: str | None = None) -> None:
    """Write an MLflow model that needs nothing but the libraries that it names."""
    from millsight.tracking.flavour import write_flavour

    write_flavour(write_model_files(bundle, path), path, run_id=run_id, model_id=model_id)


def write_model_files(bundle: Bundle, folder: Path) -> Description:
    """Write all that `write_flavour` does not, and give what the `MLmodel` file is to say."""
    write_bundle(bundle, folder / DATA_FOLDER)
    write_environment(bundle, folder)
    metadata = {"format_version": FORMAT_VERSION, "target": bundle.target}
    return Description(inputs=tuple(bundle.formats), outputs=_output_types(bundle), metadata=metadata)


def _output_types(bundle: Bundle) -> dict[str, str]:
    if bundle.classes:
        kind = LABEL_TYPES.get(np.array(bundle.classes).dtype.kind, "string")
        outputs = {"prediction": kind, **{f"probability_{label}": "double" for label in bundle.classes}}
    else:
        outputs = dict.fromkeys(("prediction", "lower", "upper"), "double")
    if bundle.spec is not None:
        outputs["probability_in_spec"] = "double"
    outputs["out_of_range"] = "boolean"
    return outputs


class _Params(TypedDict, total=False):
    explain: bool
    level: float  # 0 stands for training's, since MLflow has no None here.
    min: float
    max: float


@dataclass(frozen=True)
class Served:
    """A model as `mlflow.pyfunc` calls it."""

    bundle: Bundle

    def predict(self, model_input: pd.DataFrame, params: _Params | None = None) -> pd.DataFrame:
        """As `Bundle.predict`, with a mistake as the error that MLflow's server answers with 400."""
        from mlflow.exceptions import MlflowException

        given = params or _Params()
        low = given.get("min", -NO_LIMIT)
        high = given.get("max", NO_LIMIT)
        try:
            return self.bundle.predict(
                model_input,
                explain=given.get("explain", False),
                level=given.get("level") or None,
                min=None if low == -NO_LIMIT else low,
                max=None if high == NO_LIMIT else high,
            )
        except UserError as error:
            raise MlflowException.invalid_parameter_value(error.message) from error

    def get_raw_model(self) -> Bundle:
        """What MLflow's method of this name gives."""
        return self.bundle
