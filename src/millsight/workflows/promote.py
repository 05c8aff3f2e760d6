"""Move the alias `champion` forward, through the gate."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from millsight.errors import Refusal, UserError
from millsight.findings import Finding, Remedy
from millsight.tracking.entities import ModelVersion, Run
from millsight.tracking.history import Change, StaleDecision, champion_of, set_champion
from millsight.tracking.ranking import Ranking, kept_ranking
from millsight.tracking.registry import find_version, registered, scored_versions
from millsight.tracking.run_search import oldest_first, sweep_of
from millsight.tracking.store import Store
from millsight.workflows.champions import ChampionResult, try_version
from millsight.workflows.gate import judge
from millsight.workflows.ranking import on_newest_table, rank
from millsight.workflows.workspace import Workspace

FORCE = Remedy("To promote it anyway", "--force")
RANKED_AGAIN = Finding("ranked_again", "Runs were deleted or restored since the last comparison, so it was made again.")


@dataclass(frozen=True, kw_only=True)
class PromoteRequest:
    """Without a `version`, the leader of the last comparison, or else the newest version or its sweep's leader."""

    name: str
    version: int | None = None
    force: bool = False  # Override the gate. A model that does not load or predict is refused even so.
    reason: str = ""


def run_promote(request: PromoteRequest, workspace: Workspace) -> ChampionResult:
    """Raises `Refusal` if the gate turns the version down."""
    store = workspace.open_store()
    store.client.check_writable()
    number = request.version
    findings: tuple[Finding, ...] = ()
    if number is None:
        number, findings = _default_version(store, request.name)
    challenger = find_version(store, request.name, number)
    try_version(store, challenger, refusal="was not promoted")
    while True:
        change = _through_the_gate(store, challenger, request)
        workspace.checkpoint()
        with suppress(StaleDecision):  # Then the new champion is the one to beat.
            if change.action != "none":
                set_champion(store, request.name, change)
            return ChampionResult(name=request.name, change=change, findings=findings)


def _through_the_gate(store: Store, challenger: ModelVersion, request: PromoteRequest) -> Change:
    number = int(challenger.version)
    champion = champion_of(registered(store, request.name))
    if champion == number:
        return Change.now("none", version=number, replaced=number, why="It was the champion already.")
    verdicts = judge(store, challenger, None if champion is None else find_version(store, request.name, champion))
    failures = [verdict.reason for verdict in verdicts if not verdict.passed]
    if failures and not request.force:
        raise Refusal(f"{request.name}/{number} was not promoted. {' '.join(failures)}", [FORCE])
    why = " ".join([request.reason, *(verdict.reason for verdict in verdicts)]).strip()
    return Change.now("promote", version=number, replaced=champion, why=why, forced=request.force)


def _default_version(store: Store, name: str) -> tuple[int, tuple[Finding, ...]]:
    find_version(store, name, "latest")  # Says so if there is no version at all.
    scored = scored_versions(store, name)
    if not scored:
        raise UserError(f"No version of {name!r} has a run that is finished and not deleted. Restore one, or train.")
    ranking = kept_ranking(registered(store, name), newest=max(scored))
    if ranking is None:
        return _newest_or_its_leader(store, name, scored), ()
    if ranking.is_current(scored):
        return ranking.best_first[0], ()
    return _rank_again(store, name, scored, ranking), (RANKED_AGAIN,)


def _rank_again(store: Store, name: str, scored: dict[int, Run], ranking: Ranking) -> int:
    if ranking.sweep is None:
        comparisons = rank(store, oldest_first(scored.values()), name)
        return on_newest_table(comparisons, name).versions[0].number
    if ranking.sweep in map(sweep_of, scored.values()):
        return _leader_of_sweep(store, name, scored.values(), ranking.sweep)
    return _newest_or_its_leader(store, name, scored)


def _newest_or_its_leader(store: Store, name: str, scored: dict[int, Run]) -> int:
    newest = max(scored)
    sweep = sweep_of(scored[newest])
    return newest if sweep is None else _leader_of_sweep(store, name, scored.values(), sweep)


def _leader_of_sweep(store: Store, name: str, runs: Iterable[Run], sweep: str) -> int:
    comparison, *others = rank(store, oldest_first(run for run in runs if sweep_of(run) == sweep), name)
    if others:
        raise UserError(
            f"The newest sweep's runs differ in data or validation, so none leads. Name a version of {name!r}."
        )
    return comparison.versions[0].number
