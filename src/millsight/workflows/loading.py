"""Load a model by any of its names. MLflow is imported only if one has to be loaded."""

import os
from pathlib import Path

from millsight.bundle.bundle import Bundle
from millsight.workflows.workspace import PathLike, Workspace

ModelReference = PathLike | Bundle


def load_model(model: ModelReference, workspace: Workspace) -> Bundle:
    """NAME (its champion), NAME@alias, NAME/3, an MLflow URI, a model's folder, or the model itself."""
    workspace.checkpoint()
    if isinstance(model, Bundle):
        return model
    from millsight.tracking.saved import load_folder

    return load_folder(folder_of(model, workspace))


def folder_of(reference: PathLike, workspace: Workspace) -> Path:
    """A local folder with the model's files. One that the reference names itself needs no store."""
    from millsight.tracking.model_files import model_folder

    folder = workspace.resolve(reference)
    if (folder / "MLmodel").is_file():
        return folder
    return model_folder(workspace.open_store(), os.fspath(reference))
