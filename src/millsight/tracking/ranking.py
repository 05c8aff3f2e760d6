"""The order in which the last comparison put a model's versions, so that `promote` takes the one that it named."""

from contextlib import suppress

from mlflow.entities.model_registry import RegisteredModel
from pydantic import BaseModel, ValidationError

from millsight.errors import StoreError
from millsight.tracking.registry import versions
from millsight.tracking.store import Store
from millsight.tracking.tags import RANKING_TAG

KEPT_PLACES = 50


class _Ranking(BaseModel):
    best_first: list[int]
    newest: int  # The model's highest version at the time. A later one was not compared.


def keep_ranking(store: Store, name: str, best_first: list[int]) -> None:
    """An empty list says that no version led. Someone who may not write cannot promote either, so that is no error."""
    with suppress(StoreError):
        newest = max((int(one.version) for one in versions(store, name)), default=0)
        ranking = _Ranking(best_first=best_first[:KEPT_PLACES], newest=newest)
        store.client.set_registered_model_tag(name, RANKING_TAG, ranking.model_dump_json())


def kept_ranking(model: RegisteredModel, newest: int) -> list[int]:
    """Best first, or empty if the version `newest` was trained after the comparison."""
    try:
        ranking = _Ranking.model_validate_json(model.tags.get(RANKING_TAG, ""))
    except ValidationError:
        return []
    return ranking.best_first if newest <= ranking.newest else []
