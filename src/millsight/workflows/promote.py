"""The gate in front of the alias `champion`, and the way back."""

from typing import Any

import numpy as np
import pandas as pd

from millsight.data.reading import conform
from millsight.errors import Refusal, UserError
from millsight.evaluation.comparison import compare
from millsight.evaluation.metrics import row_losses
from millsight.tracking.registry import (
    CHAMPION,
    Event,
    crown,
    find_version,
    history,
    model_folder,
    registered,
    versions,
)
from millsight.tracking.runs import PARENT_TAG, entry, finished_children, read_table
from millsight.tracking.store import Store, open_store
from millsight.workflows.predict import load_folder

LEAST_ROWS = 15  # Fewer shared rows than this say nothing about which model is better.


def promote(name: str, version: int | None = None, *, force: bool = False, reason: str = "") -> Event:
    """Make a version the champion: by default the newest run's, or its sweep's leader. The gate raises `Refusal`."""
    store = open_store()
    with store.locked():
        challenger = find_version(store, name, version) if version is not None else _newest(store, name)
        number, run = int(challenger.version), store.client.get_run(challenger.run_id)
        reigning = registered(store, name).aliases.get(CHAMPION)
        if reigning is not None and int(reigning) == number:
            return Event("none", number, "", "", "It was the champion already.")
        verdicts = [_against_baseline(run)]
        if reigning is not None:
            verdicts.append(_against_champion(store, run, find_version(store, name)))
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


def _against_baseline(run: Any) -> tuple[bool, str]:
    metrics = run.data.metrics
    key, label = ("rmse", "RMSE") if "cv_rmse" in metrics else ("brier", "Brier score")
    passed = bool(metrics["beats_baseline"])
    scores = f"{label} {metrics[f'cv_{key}']:.4g} against {metrics[f'baseline_{key}']:.4g}"
    return passed, f"It {'beats' if passed else 'does not beat'} the baseline beyond chance ({scores})."


def _against_champion(store: Store, run: Any, champion: Any) -> tuple[bool, str]:
    ours = _held_out_losses(store, run)
    reigning = store.client.get_run(champion.run_id)
    if all(reigning.data.tags[key] == run.data.tags[key] for key in ("data_hash", "millsight.outcome")):
        theirs, where = _held_out_losses(store, reigning), "held-out rows that they share"
    else:
        theirs, where = _losses_on_new_rows(store, run, champion), "rows that the champion never trained on"
    rows = ours.index.intersection(theirs.index)
    if len(rows) < LEAST_ROWS:
        return True, f"Only {len(rows)} {where} can be scored, too few to compare them, so the baseline alone decides."
    root = "cv_rmse" in run.data.metrics
    new, old = (np.sqrt(losses[rows].mean()) if root else losses[rows].mean() for losses in (ours, theirs))
    passed = bool(new <= old * (1 + 1e-9))
    verdict = "no worse" if passed else "worse"
    return (
        passed,
        f"It scores {verdict} than the champion, version {champion.version}, on the {len(rows)} {where} "
        f"({new:.4g} against {old:.4g}).",
    )


def _held_out_losses(store: Store, run: Any) -> pd.Series:
    table = read_table(store, run, "predictions")
    assert table is not None
    return table.set_index("row").loss


def _losses_on_new_rows(store: Store, run: Any, champion: Any) -> pd.Series:
    bundle = load_folder(model_folder(f"{champion.name}/{champion.version}", store))
    raw = pd.read_parquet(store.fetch(run.info.artifact_uri, "data.parquet"))
    try:
        table = bundle.assemble(conform(raw, bundle.formats | {bundle.target: bundle.target_format}), (bundle.target,))
    except UserError:  # The new table lacks the champion's inputs.
        return pd.Series(dtype=float)
    if run.data.tags["millsight.outcome"] != store.client.get_run(champion.run_id).data.tags["millsight.outcome"]:
        return pd.Series(dtype=float)
    table = table[bundle.unseen(table)]
    return (
        pd.Series(row_losses(*bundle.against_truth(table)), table.index + 1) if len(table) else pd.Series(dtype=float)
    )
