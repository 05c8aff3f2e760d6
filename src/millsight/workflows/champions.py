"""What `promote` and `rollback` share."""

from collections.abc import Sequence
from dataclasses import dataclass

from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.tracking.entities import ModelVersion
from millsight.tracking.failures import Unreachable
from millsight.tracking.history import Change
from millsight.tracking.model_files import version_folder
from millsight.tracking.registry import registered, target_of
from millsight.tracking.saved import load_and_try
from millsight.tracking.store import Store


@dataclass(frozen=True, kw_only=True)
class ChampionResult:
    """A model's new champion."""

    name: str
    change: Change
    findings: tuple[Finding, ...] = ()


def try_version(store: Store, version: ModelVersion, *, refusal: str, remedies: Sequence[Remedy] = ()) -> None:
    """Raise, saying that the version `refusal`, unless it loads and predicts what the others of its name do."""
    refused = f"{version.name}/{version.version} {refusal}."
    try:
        predicted = load_and_try(version_folder(store, version)).target
    except Unreachable:
        raise
    except UserError as error:
        raise UserError(f"{refused} {error.message}", remedies) from error
    target = target_of(store, registered(store, version.name))
    if target not in (None, predicted):
        raise UserError(f"{refused} It predicts {predicted!r}, and {version.name!r} is for {target!r}.", remedies)
