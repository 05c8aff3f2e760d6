"""The tests that a version must pass to become the champion."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.dataset.identity import match_tables
from millsight.errors import UserError
from millsight.evaluation.metrics import row_losses
from millsight.evaluation.significance import is_worse, weakness
from millsight.evaluation.splits import EACH_RUN
from millsight.tracking.entities import ModelVersion, Run
from millsight.tracking.failures import Unreachable
from millsight.tracking.model_files import version_folder
from millsight.tracking.run_search import find_run, is_deleted
from millsight.tracking.runs import DATA_FILE, read_data, read_predictions, reading
from millsight.tracking.saved import load_folder
from millsight.tracking.scores import Scores
from millsight.tracking.store import Store
from millsight.wording import compact

MIN_SHARED_ROWS = 8  # Fewer than this say nothing about which model is better.
ROUNDING_TOLERANCE = 1e-9  # Relative.
NO_TWIN = 0  # Rows are numbered from 1.
BASELINE_DECIDES = "so the baseline alone decides."


class Verdict(NamedTuple):
    """The outcome of one test."""

    passed: bool
    reason: str


def judge(store: Store, challenger: ModelVersion, champion: ModelVersion | None) -> list[Verdict]:
    """The verdict of each test. A test that cannot be made has not been passed."""
    run = find_run(store, challenger.run_id)
    if run is None or not Scores(run.data.metrics).exist:
        return [_failed("Its run is gone, so its scores cannot be checked.")]
    verdicts = [_failed("Its run was deleted.")] if is_deleted(run) else []
    try:
        verdicts.append(_against_baseline(store, run))
        if champion is not None:
            verdicts.append(_against_champion(store, challenger, run, champion))
    except Unreachable:
        raise
    except UserError as error:  # Files of either run are lost or damaged.
        verdicts.append(_failed(f"The gate's tests could not be made. {error.message}"))
    return verdicts


@dataclass(frozen=True, kw_only=True)
class _Contestant:
    """A version's model, table and held-out predictions."""

    number: int
    validation: str
    scores: Scores
    bundle: Bundle
    raw: pd.DataFrame  # As it was read.
    table: pd.DataFrame  # The assembled rows that have a target, by row number.
    held_out: pd.DataFrame  # By row number.

    @classmethod
    def load(cls, store: Store, version: ModelVersion, run: Run) -> "_Contestant":
        bundle = load_folder(version_folder(store, version))
        held_out = read_predictions(store, run).set_index("row")
        raw = read_data(store, run)
        with reading(run, DATA_FILE):
            table = bundle.assemble(raw, (bundle.target, *_label_columns(bundle)))
            if held_out.index.max() > len(table) or not {bundle.target, *bundle.encoder_.columns} <= set(table):
                raise ValueError("It lacks rows or columns that the run was scored on.")
        numbered = table.set_axis(pd.RangeIndex(1, len(table) + 1))
        return cls(
            number=int(version.version),
            validation=run.data.params["validation"],
            scores=Scores(run.data.metrics),
            bundle=bundle,
            raw=raw,
            table=numbered[np.isfinite(bundle.truth(numbered))],
            held_out=held_out,
        )

    @property
    def outcome(self) -> tuple[list[str], str | None]:
        """What it predicts: its classes, for rows or for the batches that a column names."""
        return sorted(map(str, self.bundle.classes)), self.bundle.key

    def losses(self, rival: "_Contestant") -> pd.Series:
        """Its held-out losses, on the terms that are nearest to the rival's."""
        return self.held_out.shuffled_loss if self.meets_shuffled(rival) else self.held_out.loss

    def meets_shuffled(self, rival: "_Contestant") -> bool:
        """Whether it was validated forward, and has losses from shuffled folds to set against the rival's."""
        return self.validation == "forward" and rival.validation == "kfold" and "shuffled_loss" in self.held_out


def _against_baseline(store: Store, run: Run) -> Verdict:
    scores = Scores(run.data.metrics)
    if run.data.params.get("validation") == EACH_RUN:
        evidence = f"by the designed experiment's test (p = {run.data.metrics['baseline_p']:.2g})."
        if scores.beats_baseline:
            return _passed(f"It beats the baseline beyond chance, {evidence}")
        return _failed(f"It does not beat the baseline beyond chance, {evidence}")
    baseline = f"the baseline beyond chance ({scores.title} {_against(scores.primary, scores.baseline)})."
    if scores.beats_baseline:
        return _passed(f"It beats {baseline}")
    groups = read_predictions(store, run).group.to_numpy()
    return _failed(" ".join([f"It does not beat {baseline}", *weakness(groups)]))


def _against_champion(store: Store, version: ModelVersion, run: Run, champions_version: ModelVersion) -> Verdict:
    champions_run = find_run(store, champions_version.run_id)
    cannot_compare = f"It cannot be compared with the champion, version {champions_version.version}"
    if champions_run is None:
        return _failed(f"{cannot_compare}, whose run is gone.")
    if not Scores(champions_run.data.metrics).exist:
        return _failed(f"{cannot_compare}, which Millsight did not train.")
    challenger = _Contestant.load(store, version, run)
    champion = _Contestant.load(store, champions_version, champions_run)
    if challenger.outcome != champion.outcome:
        return _passed(f"The champion has other classes or batches, {BASELINE_DECIDES}")
    return _on_common_rows(challenger, champion)


def _on_common_rows(challenger: _Contestant, champion: _Contestant) -> Verdict:
    """Compare them on the challenger's held-out rows that the champion either held out too or never saw."""
    twins = _twins(champion, challenger).reindex(challenger.held_out.index, fill_value=NO_TWIN)
    shared = twins.map(champion.losses(challenger)).dropna()
    new_rows = twins.index[twins == NO_TWIN]
    unseen = _losses_on_new_rows(champion.bundle, challenger.raw, new_rows, in_range=len(shared) >= MIN_SHARED_ROWS)
    theirs = pd.concat([shared, unseen])
    if len(theirs) < MIN_SHARED_ROWS:
        too_few = f"Only {len(theirs)} rows can be scored by both it and the champion, too few to compare"
        return _passed(f"{too_few}, {BASELINE_DECIDES}")

    ours = challenger.losses(champion)[theirs.index]
    our_score = challenger.scores.primary_of(ours.mean())
    their_score = challenger.scores.primary_of(theirs.mean())
    groups = challenger.held_out.group[theirs.index].to_numpy()
    evidence = (
        f"the champion, version {champion.number}, on {_rows_compared(len(shared), len(unseen))} "
        f"({_against(our_score, their_score)}).{_split_note(challenger, champion) if len(shared) else ''}"
    )
    if our_score <= their_score * (1 + ROUNDING_TOLERANCE):
        return _passed(f"It scores no worse than {evidence}")
    if _have_the_same_folds(challenger, champion, twins) or is_worse(ours.to_numpy(), theirs.to_numpy(), groups):
        return _failed(f"It scores worse than {evidence}")
    return _passed(f"It scores within chance of {evidence}")


def _twins(champion: _Contestant, challenger: _Contestant) -> pd.Series:
    """For each of the challenger's row numbers, the champion's number for the same row, or `NO_TWIN`."""
    positions = match_tables(
        champion.table,
        challenger.table,
        challenger.bundle.target,
        inputs=[*champion.bundle.encoder_.columns, *challenger.bundle.encoder_.columns],
        labels=[*_label_columns(champion.bundle), *_label_columns(challenger.bundle)],
    )
    return pd.Series(np.where(positions >= 0, champion.table.index[positions], NO_TWIN), challenger.table.index)


def _have_the_same_folds(challenger: _Contestant, champion: _Contestant, twins: pd.Series) -> bool:
    """Then the split holds no luck for either, and any difference counts."""
    champions_folds = twins.map(champion.held_out.fold)
    return len(twins) == len(champion.held_out) and bool((challenger.held_out.fold == champions_folds).all())


def _losses_on_new_rows(bundle: Bundle, raw: pd.DataFrame, numbers: pd.Index, *, in_range: bool) -> pd.Series:
    """The champion's losses on rows that it never trained on. There are none if the table lacks what it reads.

    With `in_range`, rows out of its range are left out: a few in another unit would outweigh all the shared rows.
    """
    try:
        table = bundle.read(raw, with_target=True).iloc[numbers - 1]
    except UserError:
        return pd.Series(dtype=float)
    is_scored = np.isfinite(bundle.truth(table))
    if in_range:
        is_scored &= ~bundle.evaluate(table).out_of_range.to_numpy()
    losses = row_losses(*bundle.against_truth(table[is_scored])) if is_scored.any() else np.zeros(0)
    return pd.Series(losses, numbers[is_scored], dtype=float)


def _rows_compared(n_shared: int, n_unseen: int) -> str:
    shared = f"the {n_shared} held-out rows that they share"
    unseen = f"the {n_unseen} {'row' if n_unseen == 1 else 'rows'} that the champion never trained on"
    if n_shared and n_unseen:
        return f"{shared} and {unseen}"
    return shared if n_shared else unseen


def _split_note(challenger: _Contestant, champion: _Contestant) -> str:
    if challenger.meets_shuffled(champion) or champion.meets_shuffled(challenger):
        return " Only one of them was validated forward, so both are scored by their shuffled folds."
    if challenger.validation != champion.validation:
        return " Their kinds of validation differ, which favours the run with the easier split."
    return ""


def _label_columns(bundle: Bundle) -> list[str]:
    return list(bundle.training_rows.labels) if bundle.training_rows else []


def _passed(reason: str) -> Verdict:
    return Verdict(passed=True, reason=reason)


def _failed(reason: str) -> Verdict:
    return Verdict(passed=False, reason=reason)


def _against(ours: float, theirs: float) -> str:
    return f"{compact(ours, digits=4)} against {compact(theirs, digits=4)}"
