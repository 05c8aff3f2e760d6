"""`millsight.compare`, `list_models`, `promote` and `rollback`."""

from millsight.api.process import chosen_workspace, log_findings
from millsight.tracking.catalogue import ModelSummary
from millsight.tracking.history import Change
from millsight.workflows.compare import CompareRequest, CompareResult, run_compare
from millsight.workflows.models import ModelsRequest, run_models
from millsight.workflows.promote import PromoteRequest, run_promote
from millsight.workflows.rollback import RollbackRequest, run_rollback
from millsight.workflows.settings.arguments import check_name
from millsight.workflows.workspace import Workspace


def compare(
    experiment: str | None = None, *, sweep: str | None = None, workspace: Workspace | None = None
) -> CompareResult:
    """Rank finished runs, and write the page that sets them side by side.

    Until another version is trained, `promote` then takes the leader by default.

    Parameters
    ----------
    experiment : str, optional
        An experiment's name, or else a registered model's. By default the newest sweep is compared.
    sweep : str, optional
        The identifier of a sweep's run, in place of the newest.
    workspace : Workspace, optional
        By default the working folder, with the store that MLflow has been told of.

    Returns
    -------
    CompareResult
        The `comparisons`, and the address of the `report`.

    Examples
    --------
    >>> import millsight
    >>> print(millsight.compare("strength").comparisons[0].versions[0])
    strength/1
    """
    result = run_compare(CompareRequest(experiment=experiment, sweep=sweep), chosen_workspace(workspace))
    log_findings(result.findings)
    return result


def list_models(*, workspace: Workspace | None = None) -> list[ModelSummary]:
    """List the registered models, as `millsight models` does.

    Parameters
    ----------
    workspace : Workspace, optional
        By default the working folder, with the store that MLflow has been told of.

    Returns
    -------
    list of ModelSummary
        Each model's `name`, `target`, `aliases`, `versions` and `history`. It is empty where there is no store.

    Examples
    --------
    >>> import millsight
    >>> [(model.name, len(model.versions)) for model in millsight.list_models()]
    [('strength', 2)]
    """
    result = run_models(ModelsRequest(), chosen_workspace(workspace))
    log_findings(result.findings)
    return result.models


def promote(
    name: str,
    version: int | None = None,
    *,
    force: bool = False,
    reason: str = "",
    workspace: Workspace | None = None,
) -> Change:
    """Make a version the champion, once it has been loaded and tried and has passed the gate.

    Parameters
    ----------
    name : str
        The registered model.
    version : int, optional
        By default the leader that `compare` last named. If a version has been trained since, the newest whose run is
        not deleted or, if that was in a sweep, the sweep's leader.
    force : bool, default=False
        Override the gate. A model that does not load or predict is refused even so.
    reason : str
        Your own words, for the history.
    workspace : Workspace, optional
        By default the working folder, with the store that MLflow has been told of.

    Returns
    -------
    Change
        What was recorded: the `version`, the one that it `replaced`, `by` whom, `at` what time and `why`.

    Raises
    ------
    Refusal
        If the gate turns it down.

    Examples
    --------
    >>> import millsight
    >>> change = millsight.promote("strength", 2, force=True, reason="The line needs a tree.")
    >>> change.version, change.replaced
    (2, 1)
    """
    check_name(name)
    request = PromoteRequest(name=name, version=version, force=force, reason=reason)
    result = run_promote(request, chosen_workspace(workspace))
    log_findings(result.findings)
    return result.change


def rollback(name: str, *, reason: str = "", workspace: Workspace | None = None) -> Change:
    """Bring back the champion before this one, however either was chosen. Repeating it walks further back.

    Parameters
    ----------
    name : str
        The registered model. Its deleted versions are passed over.
    reason : str
        Your own words, for the history.
    workspace : Workspace, optional
        By default the working folder, with the store that MLflow has been told of.

    Returns
    -------
    Change
        What was recorded, as for `promote`.

    Examples
    --------
    >>> import millsight
    >>> mistake = millsight.promote("strength", 2, force=True)
    >>> millsight.rollback("strength").version
    1
    """
    check_name(name)
    result = run_rollback(RollbackRequest(name=name, reason=reason), chosen_workspace(workspace))
    log_findings(result.findings)
    return result.change
