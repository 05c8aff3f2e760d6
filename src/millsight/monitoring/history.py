"""Add a file's rows to a model's history, so that each counts once and a late result finds its inputs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.bundle.training_rows import combined_hash
from millsight.dataset.identity import MAX_COINCIDENCE, NEW, align_results, label_texts, match_rows, pair_up
from millsight.findings import Finding
from millsight.monitoring.rows import CELL, LABEL, inputs_of
from millsight.wording import cell, listing


@dataclass(frozen=True, kw_only=True)
class Arrivals:
    """What each of a file's rows is to the history."""

    is_news: np.ndarray  # A new row, a late result or a corrected one.
    replaces: np.ndarray  # The position of the earlier row that it completes or corrects, or `NEW`.


def sort_out(history: pd.DataFrame, rows: pd.DataFrame, *, training: pd.DataFrame) -> Arrivals:
    """All three are as `describe_rows` gives them. The training rows show whether equal rows are usual here."""
    labels = [name for name in rows if name.startswith(LABEL) and rows[name].any()]
    has_result = rows.result.notna().to_numpy()
    is_news = ~_sent_twice(rows, labels, training)
    replaces = np.full(len(rows), NEW)
    is_unclaimed = np.ones(len(history), dtype=bool)
    had_result = history.result.notna().to_numpy()

    def claim(old: np.ndarray, new: np.ndarray, *, by_result: bool, in_turn: bool = False) -> np.ndarray:
        """For each of the file's rows, its twin among the unclaimed `old` rows, if it is one of the `new`."""
        twins = np.full(len(rows), NEW)
        asked = np.flatnonzero(new & is_news & (replaces == NEW))
        offered = np.flatnonzero(old & is_unclaimed)
        found = _twins(history.iloc[offered], rows.iloc[asked], labels, by_result=by_result, in_turn=in_turn)
        twins[asked[found != NEW]] = offered[found[found != NEW]]
        is_unclaimed[twins[twins != NEW]] = False
        return twins

    is_news &= claim(had_result, has_result, by_result=True) == NEW
    replaces = claim(~had_result, has_result, by_result=False, in_turn=True)
    has_own_names = bool(labels) and _are_distinct(training[labels])
    if has_own_names:  # Then another result for the same batch is a correction.
        is_labelled = history[labels].all(axis=1).to_numpy()
        replaces = np.maximum(replaces, claim(had_result & is_labelled, has_result, by_result=False, in_turn=True))
    is_news &= claim(np.ones(len(history), dtype=bool), ~has_result, by_result=False) == NEW
    if has_own_names:
        asked = np.flatnonzero(is_news & (replaces == NEW))
        offered = np.flatnonzero(is_unclaimed)
        found = _before_correction(history.iloc[offered], rows.iloc[asked], labels)
        replaces[asked[found != NEW]] = offered[found[found != NEW]]

    waiting = np.flatnonzero(is_news & ~has_result)
    is_news[waiting] = _twins(training, rows.iloc[waiting], labels, by_result=False, in_turn=False) == NEW
    return Arrivals(is_news=is_news, replaces=replaces)


def extended(history: pd.DataFrame, rows: pd.DataFrame, replaces: np.ndarray) -> pd.DataFrame:
    """The history with these rows: each in the place of the one that it replaces, or else at the end."""
    if history.empty or rows.empty:
        return rows.reset_index(drop=True) if history.empty else history
    positions = len(history) + np.arange(len(rows))
    is_added = replaces == NEW
    order = np.r_[np.arange(len(history)), positions[is_added]]
    order[replaces[~is_added]] = positions[~is_added]
    return pd.concat([history, rows], ignore_index=True).iloc[order].reset_index(drop=True)


def with_late_results(
    history: pd.DataFrame, names: pd.Series, results: np.ndarray
) -> tuple[pd.DataFrame, list[Finding]]:
    """The latest row of the history with each of these names, with its result; and a finding if some have no row."""
    known = history.get(f"{CELL}{names.name}")
    known_texts = None if known is None else label_texts(known)
    texts = label_texts(names)
    if known_texts is None or texts is None:
        return history.head(0), []
    latest = known_texts[known_texts != ""].drop_duplicates(keep="last")
    places = pd.Index(latest).get_indexer(texts)
    has_result = np.isfinite(results)
    is_found = has_result & (places != NEW)
    rows = history.loc[latest.index[places[is_found]]].assign(result=results[is_found]).reset_index(drop=True)
    strangers = names[has_result & ~is_found].map(cell)
    if strangers.empty:
        return rows, []
    message = f"No inputs have been sent for {names.name!r} {listing(strangers)}, so those results were not used."
    return rows, [Finding("no_inputs", message, "Send the inputs, and then the results again.", (str(names.name),))]


def _before_correction(old: pd.DataFrame, new: pd.DataFrame, labels: list[str]) -> np.ndarray:
    """Each new row's position among the old if it is that batch with an input corrected or filled in, or else `NEW`.

    Names may come round again, so most inputs must agree too, and any result that the batch had.
    """
    if old.empty or new.empty:
        return np.full(len(new), NEW)
    found = pair_up(*(combined_hash([table[name].to_numpy() for name in labels]) for table in (old, new)))
    earlier = old.iloc[found].set_axis(new.index)
    was, now = (inputs_of(table).astype(object) for table in (earlier, new))
    is_known = was.notna() & now.notna()
    n_equal = (was.where(is_known, 0) == now.where(is_known, 1)).sum(axis=1)
    has_same_inputs = 2 * n_equal > is_known.sum(axis=1)
    has_same_result = earlier.result.isna() | np.isclose(earlier.result, new.result)
    return np.where(has_same_inputs & has_same_result, found, NEW)


def _sent_twice(rows: pd.DataFrame, labels: list[str], training: pd.DataFrame) -> np.ndarray:
    """Within one file. Where training had equal rows too, they are replicates, and each counts."""
    marks = ["key", *labels]
    if not _are_distinct(training[[*marks, "result"]]):
        return np.zeros(len(rows), dtype=bool)
    is_repeat = rows.duplicated([*marks, "result"])
    if _are_distinct(training[marks]):
        has_result_elsewhere = rows.result.notna().groupby([rows[name] for name in marks]).transform("any")
        return (is_repeat | (rows.result.isna() & has_result_elsewhere)).to_numpy()
    return (is_repeat & rows.result.notna()).to_numpy()


def _are_distinct(table: pd.DataFrame) -> bool:
    return bool(len(table) and table.duplicated(keep=False).mean() <= MAX_COINCIDENCE)


def _twins(old: pd.DataFrame, new: pd.DataFrame, labels: list[str], *, by_result: bool, in_turn: bool) -> np.ndarray:
    """Each new row's position among the old, or `NEW`. Old rows that came without the labels go by their cells."""
    twins = np.full(len(new), NEW)
    is_labelled = old[labels].all(axis=1).to_numpy()
    for chosen, used in ((is_labelled, labels), (~is_labelled, [])):
        offered = np.flatnonzero(chosen)
        asked = np.flatnonzero(twins == NEW)
        if not len(offered) or not len(asked):
            continue
        old_marks, new_marks = (
            combined_hash([table[name].to_numpy()[positions] for name in ("key", *used)])
            for table, positions in ((old, offered), (new, asked))
        )
        if by_result:
            results = old.result.to_numpy()[offered], new.result.to_numpy()[asked]
            old_marks, new_marks = _with_results(old_marks, new_marks, *results)
        match = pair_up if in_turn or used else match_rows
        found = match(old_marks, new_marks)
        twins[asked[found != NEW]] = offered[found[found != NEW]]
    return twins


def _with_results(
    old_marks: np.ndarray, new_marks: np.ndarray, old: np.ndarray, new: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Marks that hold the results too. One that was only rounded otherwise is the same result."""
    is_rival = np.isin(old_marks, new_marks)
    if is_rival.sum() > 1:
        new = align_results(old_marks[is_rival], old[is_rival], new_marks, new)
    old_hashes, new_hashes = (pd.util.hash_array(results.astype(np.float32) + 0) for results in (old, new))
    return old_marks + old_hashes, new_marks + new_hashes
