"""One writer at a time for a registered model's champion and history, on any kind of store.

MLflow has no locks, so a writer sets a tag of its own on the model and then reads all the tags. If no other claim is
there, it holds the lock. Of writers that meet, the one with the lowest key keeps its claim while the others withdraw
theirs and wait, so one always gets through (Burns's algorithm).
"""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from uuid import uuid4

from mlflow.entities.model_registry import RegisteredModel

from millsight.errors import StoreError
from millsight.tracking.owner import is_dead, this_process
from millsight.tracking.store import Store
from millsight.tracking.tags import LOCK_PREFIX

LEASE_SECONDS = 60  # A holder makes a few small writes. A claim that is seen for this long has been abandoned.
PAUSE_SECONDS = 0.1
KEY_CHARACTERS = 12

# A process has one claim, so a claim that it failed to withdraw cannot block it. Its threads therefore take turns.
_THREADS = Lock()


@contextmanager
def model_lock(store: Store, name: str, *, wait: bool = True) -> Iterator[RegisteredModel]:
    """Gives the model as it is once the lock is held. Without `wait`, a lock that is taken raises `StoreError`."""
    key = LOCK_PREFIX + hashlib.sha256(this_process().encode()).hexdigest()[:KEY_CHARACTERS]
    with _THREADS:
        try:
            yield _claim(store, name, key, wait=wait)
        finally:
            with suppress(StoreError):
                store.client.delete_registered_model_tag(name, key)


def _claim(store: Store, name: str, key: str, *, wait: bool) -> RegisteredModel:
    first_seen: dict[str, float] = {}
    is_claiming = True
    while True:
        if is_claiming:  # A new value each time shows the others that this writer lives.
            store.client.set_registered_model_tag(name, key, f"{this_process()} {uuid4().hex}")
        model = store.client.get_registered_model(name)
        claims = {other: claim for other, claim in model.tags.items() if other.startswith(LOCK_PREFIX)}
        has_claim = claims.pop(key, None) is not None
        for other, claim in list(claims.items()):
            if _is_abandoned(claim, seen_at=first_seen.setdefault(claim, time.monotonic())):
                store.client.delete_registered_model_tag(name, other)
                del claims[other]
        if has_claim and not claims:
            return model
        if not wait:
            raise StoreError(f"Another command is changing {name!r}.")
        is_claiming = all(key < other for other in claims)
        if has_claim and not is_claiming:
            store.client.delete_registered_model_tag(name, key)
        time.sleep(PAUSE_SECONDS)


def _is_abandoned(claim: str, *, seen_at: float) -> bool:
    return time.monotonic() - seen_at > LEASE_SECONDS or is_dead(claim, started=time.time())
