"""Load a model by any of its names. MLflow is imported only for one that is in the store."""

import os
from pathlib import Path

from millsight.bundle.bundle import Bundle
from millsight.workflows.clerk import has_clerk
from millsight.workflows.settings.arguments import wrong_type
from millsight.workflows.workspace import PathLike, Workspace

ModelReference = PathLike | Bundle


def load_model(model: ModelReference, workspace: Workspace) -> Bundle:
    """NAME (its champion), NAME@alias, NAME/3, an MLflow URI, a model's folder, or the model itself."""
    workspace.checkpoint()
    if isinstance(model, Bundle):
        return model
    from millsight.tracking.saved import load_folder

    if is_in_store(model, workspace):
        use_the_wait()
    return load_folder(folder_of(model, workspace))


def use_the_wait() -> None:
    """While a clerk is still loading MLflow, load numba, which most models need."""
    if has_clerk():
        from millsight.forms.warming import load_numba

        load_numba()


def folder_of(reference: PathLike, workspace: Workspace) -> Path:
    """A local folder with the model's files. One that the reference names itself needs no store."""
    if not is_in_store(reference, workspace):
        return workspace.resolve(reference)
    return workspace.fetch_model(os.fspath(reference))


def is_in_store(model: ModelReference, workspace: Workspace) -> bool:
    """Whether it takes the store to load the model, which is neither in memory nor a folder."""
    if not isinstance(model, Bundle | str | os.PathLike):
        raise wrong_type("model", "a registered name, a folder, or a model such as a result's model", model)
    return not isinstance(model, Bundle) and not (workspace.resolve(model) / "MLmodel").is_file()
