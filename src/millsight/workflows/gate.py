"""The tests that a version must pass to become the champion."""

from typing import Any

import numpy as np
import pandas as pd

from millsight.data.reading import conform
from millsight.errors import UserError
from millsight.evaluation.metrics import row_losses
from millsight.evaluation.significance import weakness
from millsight.recipe.bundle import Bundle, fingerprints
from millsight.tracking.registry import (
    model_folder,
)
from millsight.tracking.runs import read_table
from millsight.tracking.saved import load_folder
from millsight.tracking.store import Store

LEAST_ROWS = 15  # Fewer shared rows than this say nothing about which model is better.
SHARED = "held-out rows that they share"
ALONE = "so the baseline alone decides."


def judge(store: Store, run: Any, champion: Any | None) -> list[tuple[bool, str]]:
    """Whether the challenger's run passes each test, and why. `champion` is a model version, if there is one."""
    verdicts = [_against_baseline(store, run)]
    if champion is not None:
        verdicts.append(_against_champion(store, run, champion))
    return verdicts


def _against_baseline(store: Store, run: Any) -> tuple[bool, str]:
    metrics = run.data.metrics
    key, label = ("rmse", "RMSE") if "cv_rmse" in metrics else ("brier", "Brier score")
    scores = (
        f"the baseline beyond chance ({label} {metrics[f'cv_{key}']:.4g} against {metrics[f'baseline_{key}']:.4g})."
    )
    if metrics["beats_baseline"]:
        return True, f"It beats {scores}"
    return False, " ".join([f"It does not beat {scores}", *weakness(_held_out(store, run).group.to_numpy())])


def _against_champion(store: Store, run: Any, champion: Any) -> tuple[bool, str]:
    ours, reigning = _held_out(store, run).loss, store.client.get_run(champion.run_id)
    same = {key for key, value in run.data.tags.items() if reigning.data.tags.get(key) == value}
    if "millsight.outcome" not in same:
        return True, f"The champion has other classes or batches, {ALONE}"
    if "data_hash" in same:
        theirs, where = _held_out(store, reigning).loss, SHARED
    else:
        bundle = load_folder(model_folder(f"models:/{champion.name}/{champion.version}", store))
        raw = _table(store, run)
        try:
            table = _assembled(bundle, raw)
        except UserError:
            return True, f"The champion cannot read the new table's inputs, {ALONE}"
        theirs, where = _champions_losses(store, reigning, bundle, table)
    rows = ours.index.intersection(theirs.index)
    if len(rows) < LEAST_ROWS:
        return True, f"Only {len(rows)} {where} can be scored, too few to compare them, {ALONE}"
    root = "cv_rmse" in run.data.metrics
    new, old = (np.sqrt(losses[rows].mean()) if root else losses[rows].mean() for losses in (ours, theirs))
    passed = bool(new <= old * (1 + 1e-9))
    text = (
        f"It scores {'no worse' if passed else 'worse'} than the champion, version {champion.version}, on the "
        f"{len(rows)} {where} ({new:.4g} against {old:.4g})."
    )
    if "data_hash" in same and "millsight.arena" not in same:
        text += " Their rows, groups or kind of validation differ, which favours the run with the easier split."
    return passed, text


def _champions_losses(store: Store, reigning: Any, bundle: Bundle, table: pd.DataFrame) -> tuple[pd.Series, str]:
    """By the challenger's row numbers. Its own rows, sorted anew or with other columns added, are the same data."""
    if np.array_equal(np.unique(marks := _marks(bundle, table)), bundle.trained_on):
        own = _marks(bundle, _assembled(bundle, _table(store, reigning)))
        losses = _held_out(store, reigning).loss
        return marks.map(losses.groupby(own[losses.index]).mean()).dropna(), SHARED
    table = table[bundle.unseen(table)]
    scored = row_losses(*bundle.against_truth(table)) if len(table) else np.zeros(0)
    return pd.Series(scored, table.index + 1, float), "rows that the champion never trained on"


def _marks(bundle: Bundle, table: pd.DataFrame) -> pd.Series:
    """The fingerprints of the rows that have a target, by row number."""
    truth = bundle.truth(table)
    return pd.Series(fingerprints(bundle.encoder_.codes(table), truth), table.index + 1)[np.isfinite(truth)]


def _held_out(store: Store, run: Any) -> pd.DataFrame:
    table = read_table(store, run, "predictions")
    assert table is not None
    return table.set_index("row")


def _table(store: Store, run: Any) -> pd.DataFrame:
    return pd.read_parquet(store.fetch(run.info.artifact_uri, "data.parquet"))


def _assembled(bundle: Bundle, raw: pd.DataFrame) -> pd.DataFrame:
    return bundle.assemble(conform(raw, bundle.formats | {bundle.target: bundle.target_format}), (bundle.target,))
