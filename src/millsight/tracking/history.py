"""Who was the champion when. The alias is the truth, and the history in the model's tags is made to agree with it.

An event is written as pending, then the alias is moved, then the event is confirmed. An event that is still pending
therefore happened only if the alias shows it, and an alias that no event explains was moved outside Millsight.
"""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from mlflow.entities.model_registry import RegisteredModel
from pydantic import BaseModel, ValidationError

from millsight.errors import StoreError
from millsight.tracking.connection import NotFound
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
class Event:
    """A change of champion.

    Attributes
    ----------
    action : str
        "promote", "rollback", or "outside" for a change that was made in the MLflow UI or with plain MLflow. A
        promotion that had nothing to do gives "none", and is not recorded.
    version : int or None
        The champion afterwards. None if the alias or its version was deleted.
    replaced : int or None
        The champion before, if there was one.
    by, at, why : str
        The user, the time in UTC and the reasons. An outside change has no user, and the time when it was noticed.
    forced : bool
        Whether `--force` was given.
    """

    action: str
    version: int | None
    replaced: int | None
    by: str
    at: str
    why: str
    forced: bool = False

    @classmethod
    def now(cls, action: str, *, version: int | None, replaced: int | None, why: str, forced: bool = False) -> "Event":
        return cls(
            action=action,
            version=version,
            replaced=replaced,
            by="" if action == "outside" else this_user(),
            at=datetime.now(UTC).isoformat(timespec="seconds"),
            why=why[:MAX_REASON_CHARACTERS],
            forced=forced,
        )


class ChampionChanged(Exception):
    """The decision was about a champion that has been replaced since, and must be made again."""


class _Stored(BaseModel):
    """An event in a tag."""

    action: str
    version: int | None
    replaced: int | None = None  # Millsight 0.1.0 did not write it.
    by: str
    at: str
    why: str
    forced: bool = False
    pending: bool = False

    def as_event(self, last_champion: int | None) -> Event:
        """The event. If it does not say whom it replaced, its reasons may, and else that is `last_champion`."""
        replaced = self.replaced
        if "replaced" not in self.model_fields_set:
            named = REPLACED_IN_WORDS.findall(self.why)
            replaced = (int(named[-1]) or None) if named else last_champion
        return Event(**self.model_dump(exclude={"pending", "replaced"}), replaced=replaced)


def champion_of(model: RegisteredModel) -> int | None:
    number = model.aliases.get(CHAMPION)
    return None if number is None else int(number)


def history(model: RegisteredModel) -> list[Event]:
    """Oldest first. The last event's version is always the champion."""
    return list(_events(model).values())


def succession(model: RegisteredModel) -> list[int]:
    """The champions that no rollback has undone, oldest first."""
    line: list[int] = []
    for event in history(model):
        if event.replaced is not None and line[-1:] != [event.replaced]:  # The event that crowned it was deleted.
            line.append(event.replaced)
        if event.action == "rollback" and event.version in line:
            while line[-1] != event.version:
                line.pop()
        elif event.version is not None:
            line.append(event.version)
    return line


def crown(store: Store, name: str, event: Event) -> None:
    """Move the alias as the event says and record it, or do neither."""
    with model_lock(store, name) as model:
        number = _write_down(store, model) + 1
        if champion_of(model) != event.replaced:
            raise ChampionChanged
        try:
            _write(store, name, number, event, pending=True)
            store.client.set_registered_model_alias(name, CHAMPION, str(event.version))
            with suppress(StoreError):  # It has happened, and reads so. The next command confirms it.
                _confirm(store, name, number, event)
        except BaseException:
            with suppress(StoreError):  # While the alias still tells whether it happened.
                _write_down(store, store.client.get_registered_model(name))
            raise


def catch_up(store: Store, model: RegisteredModel) -> RegisteredModel:
    """Record a change that was made outside, before a second one hides it. A reader who cannot write carries on."""
    stored = _stored(model)
    if stored.keys() == _events(model).keys() and not any(one.pending for one in stored.values()):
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


def _events(model: RegisteredModel) -> dict[int, Event]:
    """What really happened, by number."""
    champion = champion_of(model)
    stored = _stored(model)
    events = {}
    last = None
    for number, one in stored.items():
        if one.pending and one.version != champion:
            continue
        events[number] = one.as_event(last)
        last = one.version
    if last != champion:
        why = "The alias or its version was deleted" if champion is None else "The alias was set"
        outside = Event.now("outside", version=champion, replaced=last, why=f"{why} outside Millsight.")
        events[max(stored, default=0) + 1] = outside
    return events


def _write_down(store: Store, model: RegisteredModel) -> int:
    """Make the tags say what `history` reads from them. Gives the highest number in use."""
    stored = _stored(model)
    events = _events(model)
    for number in stored.keys() - events.keys():
        store.client.delete_registered_model_tag(model.name, _key(number))
    for number, event in events.items():
        if number not in stored or stored[number].pending:
            _confirm(store, model.name, number, event)
    return max(events, default=0)


def _confirm(store: Store, name: str, number: int, event: Event) -> None:
    _write(store, name, number, event, pending=False)
    if event.action == "promote":
        tags = {"promoted_by": event.by, "promoted_at": event.at, "why": event.why, "forced": str(event.forced).lower()}
        with suppress(NotFound):
            for key, value in tags.items():
                store.client.set_model_version_tag(name, str(event.version), key, value)


def _write(store: Store, name: str, number: int, event: Event, *, pending: bool) -> None:
    fields = asdict(event) | ({"pending": True} if pending else {})
    store.client.set_registered_model_tag(name, _key(number), json.dumps(fields, ensure_ascii=False))


def _key(number: int) -> str:
    return f"{HISTORY_PREFIX}{number:05}"
