"""Move the alias `champion` forward through the gate, or back."""

from typing import Any

from millsight.errors import Refusal, UserError
from millsight.evaluation.comparison import compare
from millsight.tracking.registry import (
    CHAMPION,
    Event,
    crown,
    find_version,
    history,
    registered,
    versions,
)
from millsight.tracking.runs import PARENT_TAG, entry, finished_children
from millsight.tracking.store import Store, open_store
from millsight.workflows.gate import judge


def promote(name: str, version: int | None = None, *, force: bool = False, reason: str = "") -> Event:
    """Make a version the champion: by default the newest run's, or its sweep's leader. The gate raises `Refusal`."""
    store = open_store()
    with store.locked():
        challenger = find_version(store, name, version) if version is not None else _newest(store, name)
        number, run = int(challenger.version), store.client.get_run(challenger.run_id)
        reigning = registered(store, name).aliases.get(CHAMPION)
        if reigning is not None and int(reigning) == number:
            return Event("none", number, "", "", "It was the champion already.")
        verdicts = judge(store, run, None if reigning is None else find_version(store, name))
        passed = all(passed for passed, _ in verdicts)
        if not passed and not force:
            failures = " ".join(text for passed, text in verdicts if not passed)
            raise Refusal(f"{name}/{number} was not promoted. {failures} To promote it anyway, add --force.")
        return crown(store, name, number, "promote", " ".join([reason, *(text for _, text in verdicts)]).strip(), force)


def rollback(name: str, *, reason: str = "") -> Event:
    """Bring back the champion before this one. Repeating it walks further back."""
    store = open_store()
    with store.locked():
        model = registered(store, name)
        line: list[int] = []
        for event in history(model):
            line = [*line, event.version] if event.action == "promote" else _up_to(line[:-1], event.version)
        reigning, kept = int(model.aliases.get(CHAMPION, 0)), {int(one.version) for one in versions(store, name)}
        if not (earlier := [number for number in line if number in kept and number != reigning]):
            raise UserError(f"{name!r} has no earlier champion to go back to.")
        return crown(store, name, earlier[-1], "rollback", f"{reason} Rolled back from version {reigning}.".strip())


def _up_to(line: list[int], version: int) -> list[int]:
    return line[: len(line) - line[::-1].index(version)] if version in line else [*line, version]


def _newest(store: Store, name: str) -> Any:
    newest = find_version(store, name, "latest")
    if (parent := store.client.get_run(newest.run_id).data.tags.get(PARENT_TAG)) is None:
        return newest
    own = {one.run_id: one for one in versions(store, name)}
    rivals = [
        entry(store, run) for run in finished_children(store, store.client.get_run(parent)) if run.info.run_id in own
    ]
    if len(comparisons := compare(rivals)) > 1:
        raise UserError(
            f"The newest sweep's runs differ in data or validation, so none leads. Name a version of {name!r}."
        )
    return own[comparisons[0].leaderboard.run_id[0]] if comparisons else newest
