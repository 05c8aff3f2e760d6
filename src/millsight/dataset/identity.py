"""Which rows of a new table are rows of an old one, going by their cells, their labels and their order."""

import numpy as np
import pandas as pd

from millsight.preparation.encoder import text_of
from millsight.preparation.mixtures import resolution
from millsight.tables.cells import spelling
from millsight.tables.vocabulary import names_a_lot

MAX_COINCIDENCE = 0.02  # The chance that a new row equals some old one, up to which equal cells prove a row old.
MAX_CHANCE_OF_RUN = 1e-4  # That any run of rows in the new table matches the old one so far by luck.
MIN_SIZE_RATIO = 0.75  # Between two tables that may be the same rows in another order.
MIN_SHARED_VALUES = 0.05  # The share of new cells whose value the old column has too.
MIN_ALIGNED_SHARE = 0.9
MIN_FILTERED_ROWS = 15
FILTERED_MARGIN = 4  # Unrelated rows would need a table this many times as long to be found in order.
RESAMPLES = 400
MAX_STARTS = 200
MIN_SAME_SHARE = 0.95  # Of the smaller table's rows.
MAX_CHANCE_OF_WHOLE_FILE = 0.01  # That the whole new table is a run of the old one by luck.
ROUNDING_STEPS = 0.501  # Half a step, and a little for a float's error.
NEW = -1  # The position of a row that is not in the old table.


def label_texts(column: pd.Series) -> pd.Series | None:
    """A lot, identifier or date as text that survives being saved again. None if it cannot tell two files apart."""
    if column.isna().all():
        return None
    if column.dtype.kind == "M":
        return column.dt.round("s").dt.strftime("%Y-%m-%d %H:%M").fillna("")
    return column.map(lambda cell: spelling(text_of(cell)).lstrip("0"))


def counts_rows(column: pd.Series) -> bool:
    """Whether a column merely numbers the rows from the top, and so starts again in every file."""
    if column.dtype != float or names_a_lot(str(column.name)):
        return False
    return bool(column.min() <= 1 and column.is_unique and column.max() <= 2 * len(column))


def match_tables(old: pd.DataFrame, new: pd.DataFrame, target: str, inputs: list[str], labels: list[str]) -> np.ndarray:
    """As `match_rows`, by those of the `inputs` and `labels` that both tables have.

    An input whose values have all changed, as with a new unit, is passed over.
    """
    common = old.columns.intersection(new.columns)
    cells = [np.zeros(len(old) + len(new), dtype=int)]
    for name in common.intersection(inputs):
        codes = _joint_codes(old[name], new[name])
        is_shared = np.isin(codes[len(old) :], codes[: len(old)]) & new[name].notna()
        if is_shared.mean() >= MIN_SHARED_VALUES:
            cells.append(codes)
    results = new[target]
    if old[target].dtype == float and results.dtype == float:
        old_inputs, new_inputs = np.split(_row_codes(cells), [len(old)])
        results = pd.Series(align_results(old_inputs, old[target].to_numpy(), new_inputs, results.to_numpy()))
    cells.append(_joint_codes(old[target], results))
    old_rows, new_rows = np.split(_row_codes(cells), [len(old)])
    marks = _label_codes(old, new, common.intersection(labels))
    if not marks:
        return match_rows(old_rows, new_rows)
    old_labels, new_labels = np.split(_row_codes(marks), [len(old)])
    return match_rows(old_rows, new_rows, old_labels=old_labels, new_labels=new_labels)


def match_rows(
    old: np.ndarray, new: np.ndarray, old_labels: np.ndarray | None = None, new_labels: np.ndarray | None = None
) -> np.ndarray:
    """For each new row, the position of the old row that it is, or −1.

    `old` and `new` hold a mark of each row's inputs and result, and the labels a mark of its lot, date or identifier.
    In a table of few settings, a new batch often equals an old one in every cell. The labels then decide. Without
    them it counts as old only if the rows around it are old too, or if the whole table is.

    >>> match_rows(np.array([5, 6, 7]), np.array([7, 8, 5])).tolist()
    [2, -1, 0]
    """
    codes = pd.factorize(np.concatenate([old, new]))[0]
    has_labels = old_labels is not None and new_labels is not None
    is_labelled = has_labels and _coincidence(codes[: len(old)]) > MAX_COINCIDENCE
    if is_labelled:
        labels = pd.factorize(np.r_[old_labels, new_labels])[0]
        codes = pd.factorize(codes * (labels.max() + 1) + labels)[0]
    old_codes, new_codes = np.split(codes, [len(old)])
    twins = pair_up(old_codes, new_codes)
    counts = np.bincount(old_codes, minlength=codes.max() + 1)
    if _coincidence(old_codes) <= MAX_COINCIDENCE:
        first = np.full(len(counts), NEW)  # A row that is sent twice is old both times.
        first[old_codes[::-1]] = np.arange(len(old))[::-1]
        return np.where(twins == NEW, first[new_codes], twins)
    if is_labelled or _is_same_table(counts, new_codes):
        return twins
    filtered = _as_filtered(old_codes, new_codes, counts)
    if filtered is not None:
        return filtered
    forwards = _matching_runs(old_codes, new_codes, counts)
    backwards = _matching_runs(old_codes, new_codes[::-1], counts)[::-1]
    return np.where(forwards == NEW, backwards, forwards)


def align_results(old_inputs: np.ndarray, old: np.ndarray, new_inputs: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The new results, with each that is an old row's result rounded otherwise put back as it was."""
    old_step = resolution(old)
    new_step = resolution(new)
    step = max(old_step, new_step)
    if old_step == new_step or step > old.std():
        return new
    known = pd.DataFrame({"inputs": old_inputs, "result": old, "old": old}).sort_values("result")
    asked = pd.DataFrame({"inputs": new_inputs, "result": new}).sort_values("result")
    tolerance = ROUNDING_STEPS * step
    nearest = pd.merge_asof(asked, known, on="result", by="inputs", direction="nearest", tolerance=tolerance)
    found = nearest["old"].set_axis(asked.index).sort_index().to_numpy()
    possible = min(len(old), np.isin(new_inputs, old_inputs).sum())
    if np.isfinite(found).sum() < MIN_ALIGNED_SHARE * possible:
        return new
    return np.where(np.isfinite(found), found, new)


def _label_codes(old: pd.DataFrame, new: pd.DataFrame, names: pd.Index) -> list[np.ndarray]:
    """The joint codes of each of these columns that is filled in both tables."""
    codes = []
    for name in names:
        old_texts = label_texts(old[name])
        new_texts = label_texts(new[name])
        if old_texts is not None and new_texts is not None:
            codes.append(_joint_codes(old_texts, new_texts))
    return codes


def _joint_codes(old: pd.Series, new: pd.Series) -> np.ndarray:
    """One code for each value of either column. Numbers count in single precision, which survives being saved."""
    if old.dtype.kind in "fiu" and new.dtype.kind in "fiu":
        return pd.factorize(np.r_[old, new].astype(np.float32))[0]
    return pd.factorize(pd.concat([old.map(text_of), new.map(text_of)]).map(spelling))[0]


def _row_codes(columns: list[np.ndarray]) -> np.ndarray:
    return np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1]


def pair_up(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The first new row with a code goes with the first old one, the second with the second, and so on."""
    return _with_occurrence(old).get_indexer(_with_occurrence(new))


def _with_occurrence(codes: np.ndarray) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([codes, pd.Series(codes).groupby(codes).cumcount()])


def _coincidence(old: np.ndarray) -> float:
    """The share of old rows that have a twin elsewhere in their table. One typed twice in a row is no coincidence."""
    apart = old[np.r_[True, np.diff(old) != 0]]
    counts = np.bincount(apart)
    if len(apart) < len(old) / 2:  # The table is sorted, which brings twins together.
        counts = np.bincount(old)
    return float(counts[counts > 1].sum() / counts.sum())


def _is_same_table(counts: np.ndarray, new: np.ndarray) -> bool:
    """Whether one table holds the other's rows more exactly than a fresh sample from the same process would."""
    size = counts.sum()
    if not MIN_SIZE_RATIO <= len(new) / size <= 1 / MIN_SIZE_RATIO:
        return False
    shared = np.minimum(counts, np.bincount(new, minlength=len(counts))).sum()
    if shared == size == len(new):
        return True
    known = counts[counts > 0]
    fresh = np.random.default_rng(0).multinomial(len(new), known / size, RESAMPLES)
    most_shared_by_luck = np.minimum(known, fresh).sum(axis=1).max()
    return bool(shared >= MIN_SAME_SHARE * min(size, len(new)) and shared > most_shared_by_luck)


def _as_filtered(old: np.ndarray, new: np.ndarray, counts: np.ndarray) -> np.ndarray | None:
    """The new rows' places, if they are the old table with rows left out, and too many to be so by luck."""
    if not MIN_FILTERED_ROWS <= len(new) <= len(old) or not counts[new].all():
        return None
    if np.sum(1 / counts[new]) < FILTERED_MARGIN:
        return None
    places: list[int] = []
    wanted = new.tolist()
    for place, code in enumerate(old.tolist()):
        if code == wanted[len(places)]:
            places.append(place)
            if len(places) == len(wanted):
                return np.array(places)
    return None


def _matching_runs(old: np.ndarray, new: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Match the runs of new rows that follow the old table for longer than luck allows."""
    surprisal = _surprisal(old, counts)
    needed = np.log(len(old) * len(new) / MAX_CHANCE_OF_RUN)
    needed_for_whole_file = np.log(len(old) / MAX_CHANCE_OF_WHOLE_FILE)
    following = np.r_[old[1:], NEW]
    starts_by_pair = pd.Series(np.arange(len(old))).groupby([old, following]).indices
    nowhere = np.zeros(0, dtype=int)
    twins = np.full(len(new), NEW)
    row = 0
    while row < len(new) - 1:
        starts = starts_by_pair.get((new[row], new[row + 1]), nowhere)
        start, length = _longest_run(old, new[row:], starts[:MAX_STARTS])
        evidence = surprisal[start : start + length].sum()
        if evidence > needed or (length == len(new) and evidence > needed_for_whole_file):
            twins[row : row + length] = np.arange(start, start + length)
            row += length
        else:
            row += 1
    return twins


def _surprisal(old: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Minus the log of each row's chance. One that repeats the row above is as likely as such repeats are."""
    is_change = np.r_[True, np.diff(old) != 0]
    chance_of_repeat = max(1 - is_change.mean(), 1 / len(old))
    chance = counts[old] / len(old)
    return -np.log(np.where(is_change, chance, np.maximum(chance, chance_of_repeat)))


def _longest_run(old: np.ndarray, new: np.ndarray, starts: np.ndarray) -> tuple[int, int]:
    """Of the `starts` in the old table, the one from which it follows the new rows longest, and for how many."""
    best = 0
    length = 0
    matching = starts
    while len(matching) and length < len(new):
        matching = matching[matching + length < len(old)]
        matching = matching[old[matching + length] == new[length]]
        if len(matching):
            best = int(matching[0])
            length += 1
    return best, length
