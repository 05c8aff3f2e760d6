"""Move the alias `champion` forward through the gate, or back."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from millsight.errors import Refusal, UserError
from millsight.evaluation.comparison import Comparison
from millsight.findings import Remedy
from millsight.tracking.connection import Unreachable
from millsight.tracking.history import ChampionChanged, Event, champion_of, crown, succession
from millsight.tracking.ranking import kept_ranking
from millsight.tracking.registry import find_version, registered, scored_versions, target_of, version_folder, versions
from millsight.tracking.runs import find_run, is_deleted, sweep_of
from millsight.tracking.saved import tried
from millsight.tracking.store import Store, open_store
from millsight.workflows.contenders import rank
from millsight.workflows.gate import judge


def promote(name: str, version: int | None = None, *, force: bool = False, reason: str = "") -> Event:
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

    Raises
    ------
    Refusal
        If the gate turns it down.
    """
    store = open_store()
    store.client.check_writable()
    challenger = find_version(store, name, _default_version(store, name) if version is None else version)
    number = int(challenger.version)
    _try(store, name, number, "was not promoted")
    while True:
        champion = champion_of(registered(store, name))
        if champion == number:
            return Event.now("none", version=number, replaced=number, why="It was the champion already.")
        verdicts = _verdicts(store, challenger, champion)
        failures = [text for passed, text in verdicts if not passed]
        if failures and not force:
            raise Refusal(f"{name}/{number} was not promoted. {' '.join(failures)} To promote it anyway, add --force.")
        why = " ".join([reason, *(text for _, text in verdicts)]).strip()
        event = Event.now("promote", version=number, replaced=champion, why=why, forced=force)
        with suppress(ChampionChanged):
            crown(store, name, event)
            return event


def rollback(name: str, *, reason: str = "") -> Event:
    """Bring back the champion before this one, however either was chosen. Repeating it walks further back.

    Parameters
    ----------
    name : str
        The registered model. Its deleted versions are passed over.
    reason : str
        Your own words, for the history.
    """
    store = open_store()
    store.client.check_writable()
    while True:
        model = registered(store, name)
        champion = champion_of(model)
        others = {int(one.version) for one in versions(store, name)} - {champion}
        earlier = [number for number in succession(model) if number in others]
        if not earlier:
            raise UserError(f"{name!r} has no earlier champion to go back to.")
        try:
            _try(store, name, earlier[-1], "was not brought back")
        except Unreachable:
            raise
        except UserError as error:
            raise UserError(error.message, _way_past(name, earlier)) from error
        origin = "There was no champion." if champion is None else f"Rolled back from version {champion}."
        event = Event.now("rollback", version=earlier[-1], replaced=champion, why=f"{reason} {origin}".strip())
        with suppress(ChampionChanged):
            crown(store, name, event)
            return event


def _way_past(name: str, earlier: list[int]) -> list[Remedy]:
    """How to reach the champion before the last of `earlier`, which cannot be brought back."""
    before = [number for number in earlier if number != earlier[-1]]
    if not before:
        return [Remedy("To choose another version", "millsight promote", placeholder="NAME/VERSION")]
    return [Remedy("To go back to the champion before it", "millsight promote", (f"{name}/{before[-1]}", "--force"))]


def _default_version(store: Store, name: str) -> int:
    """The leader of the last comparison, or else the newest version or the leader of its sweep."""
    find_version(store, name, "latest")  # Says so if there is no version at all.
    scored = scored_versions(store, name)
    if not scored:
        raise UserError(f"No version of {name!r} has a run that is finished and not deleted. Restore one, or train.")
    newest = max(scored)
    ranking = kept_ranking(registered(store, name), newest=newest)
    if ranking and ranking.is_current(scored):
        return ranking.best_first[0]
    if ranking and ranking.sweep is None:
        comparisons = _rank_versions(store, name, scored.values())
        return max(comparisons, key=lambda one: one.newest_versions[name]).versions[0].number
    sweeps = {sweep_of(run) for run in scored.values()}
    sweep = ranking.sweep if ranking and ranking.sweep in sweeps else sweep_of(scored[newest])
    if sweep is None:
        return newest
    comparison, *others = _rank_versions(store, name, (run for run in scored.values() if sweep_of(run) == sweep))
    if others:
        raise UserError(
            f"The newest sweep's runs differ in data or validation, so none leads. Name a version of {name!r}."
        )
    return comparison.versions[0].number


def _rank_versions(store: Store, name: str, runs: Iterable[Any]) -> list[Comparison]:
    return rank(store, sorted(runs, key=lambda run: run.info.start_time), name)


def _try(store: Store, name: str, number: int, outcome: str) -> None:
    """Raises unless the version loads, predicts, and predicts what the others of its name do."""
    try:
        predicted = tried(version_folder(store, find_version(store, name, number))).target
    except Unreachable:
        raise
    except UserError as error:
        raise UserError(f"{name}/{number} {outcome}. {error}") from error
    target = target_of(store, registered(store, name))
    if target not in (None, predicted):
        raise UserError(f"{name}/{number} {outcome}. It predicts {predicted!r}, and {name!r} is for {target!r}.")


def _verdicts(store: Store, challenger: Any, champion: int | None) -> list[tuple[bool, str]]:
    """The gate's. A test that cannot be made has not been passed."""
    run = find_run(store, challenger.run_id)
    if run is None or "beats_baseline" not in run.data.metrics:
        return [(False, "Its run is gone, so its scores cannot be checked.")]
    verdicts = [(False, "Its run was deleted.")] if is_deleted(run) else []
    reigning = None if champion is None else find_version(store, challenger.name, champion)
    if reigning is not None and find_run(store, reigning.run_id) is None:
        verdicts.append((False, f"It cannot be compared with the champion, version {champion}, whose run is gone."))
        reigning = None
    try:
        return verdicts + judge(store, run, reigning)
    except Unreachable:
        raise
    except (ValueError, OSError) as error:  # Files of either run are lost or damaged.
        return [*verdicts, (False, f"The gate's tests could not be made: {error}")]
