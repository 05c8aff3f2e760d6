"""List the registered models."""

from dataclasses import dataclass

from millsight.findings import Finding
from millsight.tracking.catalogue import ModelSummary, catalogue
from millsight.tracking.failures import NoStore
from millsight.workflows.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class ModelsRequest:
    """There is nothing to choose: every model is listed."""


@dataclass(frozen=True, kw_only=True)
class ModelsResult:
    """Each model, with its versions and its history."""

    models: list[ModelSummary]
    findings: tuple[Finding, ...] = ()


def run_models(request: ModelsRequest, workspace: Workspace) -> ModelsResult:
    """Where nothing has been trained, there are no models, and that is no error."""
    try:
        store = workspace.open_store()
    except NoStore:
        return ModelsResult(models=[])
    return ModelsResult(models=catalogue(store))
