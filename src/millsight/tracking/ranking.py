"""The order in which the last comparison put a model's versions, so that `promote` takes the one that it named."""

import hashlib
from collections.abc import Collection
from contextlib import suppress

from mlflow.entities.model_registry import RegisteredModel
from pydantic import BaseModel, ValidationError

from millsight.errors import StoreError
from millsight.tracking.registry import scored_versions
from millsight.tracking.store import Store
from millsight.tracking.tags import RANKING_TAG

MAX_KEPT_PLACES = 50
DIGEST_CHARACTERS = 12


class Ranking(BaseModel):
    """What a comparison said of one model's versions, and which of them had a run at the time."""

    best_first: list[int]
    sweep: str | None  # The sweep that was compared, if the runs were all of one.
    newest: int  # A later version was not compared.
    scored_digest: str

    def is_current(self, scored: Collection[int]) -> bool:
        """Whether these are the versions that had a run then, so that none was deleted or restored since."""
        return self.scored_digest == _digest(scored)


def keep_ranking(store: Store, name: str, best_first: list[int], *, sweep: str | None) -> None:
    """An empty list says that no version led. Someone who may not write cannot promote either, so that is no error."""
    with suppress(StoreError):
        scored = scored_versions(store, name).keys()
        ranking = Ranking(
            best_first=best_first[:MAX_KEPT_PLACES],
            sweep=sweep,
            newest=max(scored, default=0),
            scored_digest=_digest(scored),
        )
        store.client.set_registered_model_tag(name, RANKING_TAG, ranking.model_dump_json())


def kept_ranking(model: RegisteredModel, *, newest: int) -> Ranking | None:
    """The last one, unless it named no leader or came before the version `newest`."""
    try:
        ranking = Ranking.model_validate_json(model.tags.get(RANKING_TAG, ""))
    except ValidationError:
        return None
    return ranking if ranking.best_first and newest <= ranking.newest else None


def _digest(numbers: Collection[int]) -> str:
    """A tag has no room for thousands of numbers."""
    return hashlib.sha256(repr(sorted(numbers)).encode()).hexdigest()[:DIGEST_CHARACTERS]
