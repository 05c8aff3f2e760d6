"""The tests that a version must pass to become the champion."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.dataset.identity import match_tables
from millsight.errors import UserError
from millsight.evaluation.metrics import row_losses
from millsight.evaluation.significance import is_worse, weakness
from millsight.tracking.registry import model_folder
from millsight.tracking.runs import DATA_FILE, find_run, read_data, read_predictions, reading
from millsight.tracking.saved import load_folder
from millsight.tracking.store import Store

MIN_ROWS = 8  # Fewer shared rows than this say nothing about which model is better.
ALONE = "so the baseline alone decides."


@dataclass(frozen=True, kw_only=True)
class _Contestant:
    """A run, with its model, its table, and its held-out predictions by row number."""

    run: Any
    bundle: Bundle
    raw: pd.DataFrame  # As it was read.
    table: pd.DataFrame  # The assembled rows that have a target, by row number.
    held_out: pd.DataFrame

    @classmethod
    def load(cls, store: Store, run: Any, model: str) -> "_Contestant":
        bundle = load_folder(model_folder(model, store))
        held_out = _held_out(store, run)
        raw = read_data(store, run)
        with reading(run, DATA_FILE):
            table = bundle.assemble(raw, (bundle.target, *_label_columns(bundle)))
            if held_out.index.max() > len(table) or not {bundle.target, *bundle.encoder_.columns} <= set(table):
                raise ValueError("It lacks rows or columns that the run was scored on.")
        table = table.set_axis(pd.RangeIndex(1, len(table) + 1))
        return cls(run=run, bundle=bundle, raw=raw, table=table[np.isfinite(bundle.truth(table))], held_out=held_out)

    @property
    def validation(self) -> str:
        return self.run.data.params["validation"]

    def losses(self, rival: "_Contestant") -> pd.Series:
        """Its held-out losses. Against a rival in shuffled folds, a forward run offers its shuffled ones too."""
        return self.held_out.shuffled_loss if self.meets_shuffled(rival) else self.held_out.loss

    def meets_shuffled(self, rival: "_Contestant") -> bool:
        return self.validation == "forward" and rival.validation == "kfold" and "shuffled_loss" in self.held_out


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


def _against_champion(store: Store, run: Any, version: Any) -> tuple[bool, str]:
    champions_run = find_run(store, version.run_id)
    assert champions_run is not None  # `promote` passes no champion whose run is gone.
    if "beats_baseline" not in champions_run.data.metrics:
        return (
            False,
            f"It cannot be compared with the champion, version {version.version}, which Millsight did not train.",
        )
    challenger = _Contestant.load(store, run, f"runs:/{run.info.run_id}")
    champion = _Contestant.load(store, champions_run, f"models:/{version.name}/{version.version}")
    if _outcome(challenger.bundle) != _outcome(champion.bundle):
        return True, f"The champion has other classes or batches, {ALONE}"
    ours = challenger.losses(champion)
    twins = _twins(champion, challenger).reindex(ours.index, fill_value=0)
    shared = twins.map(champion.losses(challenger)).dropna()
    fresh = _losses_on_new_rows(
        champion.bundle, challenger.raw, twins.index[twins == 0], in_range=len(shared) >= MIN_ROWS
    )
    theirs = pd.concat([shared, fresh])
    if len(theirs) < MIN_ROWS:
        return True, f"Only {len(theirs)} rows can be scored by both it and the champion, too few to compare, {ALONE}"
    rows = challenger.held_out.loc[theirs.index]
    folds = pd.DataFrame({"ours": rows.fold, "theirs": twins[theirs.index].map(champion.held_out.fold)})
    same_split = (
        fresh.empty and len(shared) == len(ours) == len(champion.held_out) and (folds.ours == folds.theirs).all()
    )
    ours = ours[theirs.index]
    new, old = (np.sqrt(losses.mean()) if "cv_rmse" in run.data.metrics else losses.mean() for losses in (ours, theirs))
    if new <= old * (1 + 1e-9):
        passed, standing = True, "no worse than"
    elif same_split or is_worse(ours.to_numpy(), theirs.to_numpy(), rows.group.to_numpy()):
        passed, standing = False, "worse than"
    else:
        passed, standing = True, "within chance of"
    where = _rows_compared(len(shared), len(fresh))
    text = f"It scores {standing} the champion, version {version.version}, on {where} ({new:.4g} against {old:.4g})."
    return passed, text + (_split_note(challenger, champion) if len(shared) else "")


def _twins(champion: _Contestant, challenger: _Contestant) -> pd.Series:
    """For each of the challenger's row numbers, the champion's number for the same row, or 0."""
    old = champion.table
    new = challenger.table
    inputs = [*champion.bundle.encoder_.columns, *challenger.bundle.encoder_.columns]
    labels = [*_label_columns(champion.bundle), *_label_columns(challenger.bundle)]
    positions = match_tables(old, new, challenger.bundle.target, inputs, labels)
    return pd.Series(np.where(positions >= 0, old.index[positions], 0), new.index)


def _losses_on_new_rows(bundle: Bundle, raw: pd.DataFrame, numbers: pd.Index, *, in_range: bool) -> pd.Series:
    """The champion's losses on rows that it never trained on. None, if the table lacks what it reads.

    With `in_range`, rows out of its range are left out: a few in another unit would outweigh all the shared rows.
    """
    try:
        table = bundle.read(raw, with_target=True).iloc[numbers - 1]
    except UserError:
        return pd.Series(dtype=float)
    known = np.isfinite(bundle.truth(table))
    if in_range:
        known &= ~bundle.evaluate(table).out_of_range.to_numpy()
    losses = row_losses(*bundle.against_truth(table[known])) if known.any() else np.zeros(0)
    return pd.Series(losses, numbers[known], dtype=float)


def _rows_compared(shared: int, fresh: int) -> str:
    held_out = f"the {shared} held-out rows that they share"
    new = f"the {fresh} {'row' if fresh == 1 else 'rows'} that the champion never trained on"
    if shared and fresh:
        return f"{held_out} and {new}"
    return held_out if shared else new


def _split_note(challenger: _Contestant, champion: _Contestant) -> str:
    if challenger.meets_shuffled(champion) or champion.meets_shuffled(challenger):
        return " Only one of them was validated forward, so both are scored by their shuffled folds."
    if challenger.validation != champion.validation:
        return " Their kinds of validation differ, which favours the run with the easier split."
    return ""


def _held_out(store: Store, run: Any) -> pd.DataFrame:
    return read_predictions(store, run).set_index("row")


def _label_columns(bundle: Bundle) -> list[str]:
    return list(bundle.training_rows.labels) if bundle.training_rows else []


def _outcome(bundle: Bundle) -> tuple[list[str], str | None]:
    """What a model predicts: its classes, for rows or for the batches that a column names."""
    return sorted(map(str, bundle.classes)), bundle.key
