"""Move the alias `champion` back."""

from contextlib import suppress
from dataclasses import dataclass

from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.tracking.history import Change, StaleDecision, champion_of, set_champion, succession
from millsight.tracking.registry import registered, versions
from millsight.tracking.store import Store
from millsight.workflows.champions import ChampionResult, try_version
from millsight.workflows.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class RollbackRequest:
    """The model, and the user's own words for its history."""

    name: str
    reason: str = ""


def run_rollback(request: RollbackRequest, workspace: Workspace) -> ChampionResult:
    """Bring back the champion before this one, however either was chosen. Deleted versions are passed over."""
    store = workspace.open_store()
    store.client.check_writable()
    while True:
        change = _one_step_back(store, request)
        workspace.checkpoint()
        with suppress(StaleDecision):  # Then the step is from the new champion.
            set_champion(store, request.name, change)
            return ChampionResult(name=request.name, change=change)


def _one_step_back(store: Store, request: RollbackRequest) -> Change:
    model = registered(store, request.name)
    champion = champion_of(model)
    existing = {int(version.version): version for version in versions(store, request.name)}
    earlier = [number for number in succession(model) if number in existing and number != champion]
    if not earlier:
        raise UserError(f"{request.name!r} has no earlier champion to go back to.")
    previous = earlier[-1]
    way_past = _way_past(request.name, [number for number in earlier if number != previous])
    try_version(store, existing[previous], refusal="was not brought back", remedies=[way_past])
    origin = "There was no champion." if champion is None else f"Rolled back from version {champion}."
    return Change.now("rollback", version=previous, replaced=champion, why=f"{request.reason} {origin}".strip())


def _way_past(name: str, champions_before: list[int]) -> Remedy:
    """What to do if the previous champion is damaged, or was not made by Millsight."""
    if not champions_before:
        return Remedy("To choose another version", "millsight promote", placeholder="NAME/VERSION")
    version = f"{name}/{champions_before[-1]}"
    return Remedy("To go back to the champion before it", "millsight promote", (version, "--force"))
