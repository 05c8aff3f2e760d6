"""Who was the champion when. The alias is the truth, and the history in the model's tags is made to agree with it.

A change is written as pending, then the alias is moved, then the change is confirmed. A change that is still pending
therefore happened only if the alias shows it, and an alias that no change explains was moved outside Millsight.
"""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from mlflow.entities.model_registry import RegisteredModel
from pydantic import BaseModel, ValidationError

from millsight.errors import StoreError
from millsight.tracking.failures import NotFound
from millsight.tracking.locks import model_lock
from millsight.tracking.owner import this_user
from millsight.tracking.store import Store
from millsight.tracking.tags import HISTORY_PREFIX

CHAMPION = "champion"
HISTORY_KEY = re.compile(rf"{re.escape(HISTORY_PREFIX)}([0-9]+)")
# How Millsight 0.1.0 named the champion that it replaced, after the user's own words. Version 0 stood for none.
REPLACED_IN_WORDS = re.compile(r"(?:than the champion,|Rolled back from) version ([0-9]{1,9})\b")
MAX_REASON_CHARACTERS = 2000


@dataclass(frozen=True, kw_only=True)
class Change:
    """A change of champion.

    Parameters
    ----------
    action : str
        One of "promote", "rollback", and "outside" for a change that was made in the MLflow UI or with plain MLflow.
        A promotion that had nothing to do gives "none", and is not recorded.
    version : int or None
        The champion afterwards. None if the alias or its version was deleted.
    replaced : int or None
        The champion before, if there was one.
    by : str
        The user. An outside change has none.
    at : str
        The time in UTC. For an outside change, when it was noticed.
    why : str
        The user's reason, and the gate's.
    forced : bool, default=False
        Whether the gate was to be overridden.

    Examples
    --------
    >>> import millsight
    >>> change = millsight.list_models()[0].history[-1]
    >>> change.action, change.version, change.replaced
    ('promote', 1, None)
    """

    action: str
    version: int | None
    replaced: int | None
    by: str
    at: str
    why: str
    forced: bool = False

    @classmethod
    def now(cls, action: str, *, version: int | None, replaced: int | None, why: str, forced: bool = False) -> "Change":
        """One that this user makes, or notices, at this moment."""
        return cls(
            action=action,
            version=version,
            replaced=replaced,
            by="" if action == "outside" else this_user(),
            at=datetime.now(UTC).isoformat(timespec="seconds"),
            why=why[:MAX_REASON_CHARACTERS],
            forced=forced,
        )


class StaleDecision(Exception):
    """The decision was about a champion that has been replaced since, and must be made again."""


class _Stored(BaseModel):
    """A change in a tag."""

    action: str
    version: int | None
    replaced: int | None = None  # Millsight 0.1.0 did not write it.
    by: str
    at: str
    why: str
    forced: bool = False
    pending: bool = False

    def as_change(self, last_champion: int | None) -> Change:
        """The change. If it does not say whom it replaced, its reasons may, and else that is `last_champion`."""
        replaced = self.replaced
        if "replaced" not in self.model_fields_set:
            named = REPLACED_IN_WORDS.findall(self.why)
            replaced = (int(named[-1]) or None) if named else last_champion
        return Change(**self.model_dump(exclude={"pending", "replaced"}), replaced=replaced)


def champion_of(model: RegisteredModel) -> int | None:
    """The number of the version that has the alias."""
    number = model.aliases.get(CHAMPION)
    return None if number is None else int(number)


def history(model: RegisteredModel) -> list[Change]:
    """Oldest first. The last change's version is always the champion."""
    return list(_changes(model).values())


def succession(model: RegisteredModel) -> list[int]:
    """The champions that no rollback has undone, oldest first."""
    line: list[int] = []
    for change in history(model):
        if change.replaced is not None and line[-1:] != [change.replaced]:  # Its own change was deleted.
            line.append(change.replaced)
        if change.action == "rollback" and change.version in line:
            while line[-1] != change.version:
                line.pop()
        elif change.version is not None:
            line.append(change.version)
    return line


def set_champion(store: Store, name: str, change: Change) -> None:
    """Move the alias as the change says and record it, or do neither."""
    with model_lock(store, name) as model:
        number = _write_down(store, model) + 1
        if champion_of(model) != change.replaced:
            raise StaleDecision
        try:
            _write(store, name, number, change, pending=True)
            store.client.set_registered_model_alias(name, CHAMPION, str(change.version))
            with suppress(StoreError):  # It has happened, and reads so. The next command confirms it.
                _confirm(store, name, number, change)
        except BaseException:
            with suppress(StoreError):  # While the alias still tells whether it happened.
                _write_down(store, store.client.get_registered_model(name))
            raise


def catch_up(store: Store, model: RegisteredModel) -> RegisteredModel:
    """Record a change that was made outside, before a second one hides it. A reader who cannot write carries on."""
    stored = _stored(model)
    if stored.keys() == _changes(model).keys() and not any(entry.pending for entry in stored.values()):
        return model
    try:
        with model_lock(store, model.name, wait=False) as current:
            _write_down(store, current)
        return store.client.get_registered_model(model.name)
    except StoreError:
        return model


def _stored(model: RegisteredModel) -> dict[int, _Stored]:
    """By number, less any that was edited into something else."""
    found = {}
    for key, value in model.tags.items():
        if numbered := HISTORY_KEY.fullmatch(key):
            with suppress(ValidationError):
                found[int(numbered[1])] = _Stored.model_validate_json(value)
    return dict(sorted(found.items()))


def _changes(model: RegisteredModel) -> dict[int, Change]:
    """What really happened, by number."""
    champion = champion_of(model)
    stored = _stored(model)
    changes = {}
    last = None
    for number, entry in stored.items():
        if entry.pending and entry.version != champion:
            continue
        changes[number] = entry.as_change(last)
        last = entry.version
    if last != champion:
        why = "The alias or its version was deleted" if champion is None else "The alias was set"
        outside = Change.now("outside", version=champion, replaced=last, why=f"{why} outside Millsight.")
        changes[max(stored, default=0) + 1] = outside
    return changes


def _write_down(store: Store, model: RegisteredModel) -> int:
    """Make the tags say what `history` reads from them. Gives the highest number in use."""
    stored = _stored(model)
    changes = _changes(model)
    for number in stored.keys() - changes.keys():
        store.client.delete_registered_model_tag(model.name, _key(number))
    for number, change in changes.items():
        if number not in stored or stored[number].pending:
            _confirm(store, model.name, number, change)
    return max(changes, default=0)


def _confirm(store: Store, name: str, number: int, change: Change) -> None:
    _write(store, name, number, change, pending=False)
    if change.action == "promote":
        forced = str(change.forced).lower()
        tags = {"promoted_by": change.by, "promoted_at": change.at, "why": change.why, "forced": forced}
        with suppress(NotFound):
            for key, value in tags.items():
                store.client.set_model_version_tag(name, str(change.version), key, value)


def _write(store: Store, name: str, number: int, change: Change, *, pending: bool) -> None:
    fields = asdict(change)
    if pending:
        fields["pending"] = True
    store.client.set_registered_model_tag(name, _key(number), json.dumps(fields, ensure_ascii=False))


def _key(number: int) -> str:
    return f"{HISTORY_PREFIX}{number:05}"
