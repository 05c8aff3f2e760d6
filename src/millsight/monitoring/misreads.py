"""Columns that look misread, as in another unit, and so say nothing about the model or the process."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.findings import Finding
from millsight.monitoring.rows import INPUT, are_most, inputs_of
from millsight.wording import compact, series

MIN_ROWS = 3
MIN_RUN_ROWS = 5
MIN_WILD_WIDTHS = 3.0  # Beyond the training range, in widths of that range.
MIN_WILD_RATIO = 1.5  # To the usual size, so that a new set-point for a steady input is not wild.
MIN_UNIT_RATIO = 7.0  # Nearly a power of ten.
MIN_WRONG_RMSE_RATIO = 2.0  # To the promised RMSE, for errors to need a culprit.
MAX_RMSE_RATIO_WITHOUT = 0.5  # Of the errors without the suspects, to those with them.
MAX_USUAL_BLANK_SHARE = 0.1
ADVICE = (
    "Check its unit, its decimal mark, and that the right numbers are under its name. Those rows were left out of the "
    "tests, so send them again once that is mended. If they are right, train the model on them."
)


@dataclass(frozen=True, kw_only=True)
class Misreads:
    """What was found, and the rows that it spoils."""

    findings: list[Finding]
    is_spoilt: np.ndarray


def find_misreads(bundle: Bundle, rows: pd.DataFrame) -> Misreads:
    """Of rows with their forecasts. An input is not blamed where the results show that the predictions are right."""
    if rows.empty:
        return Misreads(findings=[], is_spoilt=np.zeros(0, dtype=bool))
    ranges = _training_ranges(bundle)
    cells = {name: rows[INPUT + name].to_numpy() for name in ranges}
    wild = {name: _wild_cells(cells[name], *ranges[name]) for name in ranges}
    wild = {name: found for name, found in wild.items() if _are_many(found) and not _are_right(bundle, rows[found])}
    if not wild:
        outside = {name: (cells[name] < low) | (cells[name] > high) for name, (low, high, _) in ranges.items()}
        wild = _culprits(bundle, rows, {name: found for name, found in outside.items() if are_most(found)})
    if not wild and not bundle.classes:
        cells[bundle.target] = rows.result.to_numpy()
        ranges[bundle.target] = _result_range(bundle)
        found = _wild_cells(cells[bundle.target], *ranges[bundle.target])
        if _are_many(found[rows.result.notna()]) and not _are_right(bundle, rows[found]):
            wild[bundle.target] = found

    findings = []
    is_spoilt = np.zeros(len(rows), dtype=bool)
    for name, found in wild.items():
        low, high, _ = ranges[name]
        message = (
            f"{name!r} looks misread: in {found.sum():,} rows, from {rows['name'][found].iloc[0]}, it is about "
            f"{compact(np.median(cells[name][found]), 3)}, where training saw {compact(low, 3)} to {compact(high, 3)}."
        )
        findings.append(Finding("misread", message, ADVICE, (name,)))
        is_spoilt |= found
    for name, is_blank in _emptied(bundle, rows).items():
        message = f"{name!r} is blank in {is_blank.sum():,} of {len(rows):,} rows, and seldom was in training."
        findings.append(
            Finding("blank_input", message, "Check the export: predictions are poorer without it.", (name,))
        )
        if bundle.ignorance is None and not bundle.classes:  # Its intervals do not widen for blanks.
            is_spoilt |= is_blank
    return Misreads(findings=findings, is_spoilt=is_spoilt)


def find_wild_cells(bundle: Bundle, rows: pd.DataFrame) -> list[Finding]:
    """A note of the cells that are far from all that training saw, in rows that are tested all the same."""
    columns = {name: (rows[INPUT + name], seen) for name, seen in _training_ranges(bundle).items()}
    if not bundle.classes:
        columns[bundle.target] = (rows.result, _result_range(bundle))
    found = {}
    for name, (cells, seen) in columns.items():
        is_wild = _wild_cells(cells.to_numpy(), *seen)
        if is_wild.any() and not _are_right(bundle, rows[is_wild]):
            places = zip(cells[is_wild], rows["name"][is_wild], strict=True)
            found[name] = [f"{name!r} is {compact(value)} in {row}" for value, row in places]
    if not found:
        return []
    message = f"Far from anything in training: {series(chain.from_iterable(found.values()))}."
    return [Finding("wild_cells", message, "Check for typing errors before you act or retrain.", tuple(found))]


def _training_ranges(bundle: Bundle) -> dict[str, tuple[float, float, float]]:
    """The least, greatest and usual value of each numeric input."""
    encoder = bundle.encoder_
    ranges = {}
    for j in np.flatnonzero(~encoder.categorical):
        name = encoder.columns[j]
        sample = np.r_[bundle.predictor.background[:, j], encoder.fill[j]]
        seen = {} if bundle.key else dict(bundle.ranges.get(name, {}))
        ends = np.array([seen.get("low", np.nanmin(sample)), seen.get("high", np.nanmax(sample))], dtype=float)
        ranges[name] = (ends[0], ends[1], float(encoder.fill[j]))
    return ranges


def _result_range(bundle: Bundle) -> tuple[float, float, float]:
    if bundle.training_rows is not None:
        results = bundle.training_rows.results
        return results.min(), results.max(), float(np.median(results))
    predicted = bundle.predictor(bundle.encoder_.expand(bundle.predictor.background))
    margin = 2 * bundle.metrics["cv_rmse"]
    return predicted.min() - margin, predicted.max() + margin, float(np.median(predicted))


def _wild_cells(cells: np.ndarray, low: float, high: float, usual: float) -> np.ndarray:
    """Those far beyond the range, and those of a positive quantity that are a power of ten too small or too large."""
    beyond = np.maximum(low - cells, cells - high)
    is_other_size = np.abs(cells - usual) > (1 - 1 / MIN_WILD_RATIO) * np.maximum(np.abs(cells), abs(usual))
    is_wild = (beyond > MIN_WILD_WIDTHS * (high - low)) & is_other_size
    if low > 0:
        is_wild |= (cells < low / 2) & (cells < usual / MIN_UNIT_RATIO)
        is_wild |= (cells > 2 * high) & (cells > usual * MIN_UNIT_RATIO)
    if are_most(is_wild):  # Then the column's other cells beyond the range have the same fault.
        is_wild |= beyond > 0
    return is_wild


def _are_many(found: np.ndarray) -> bool:
    """Most rows, or an unbroken run. Scattered wild cells are typing errors, or a rare material."""
    longest_run = np.bincount(np.cumsum(~found)[found], minlength=1).max()
    return bool(longest_run >= MIN_RUN_ROWS or are_most(found))


def _are_right(bundle: Bundle, rows: pd.DataFrame) -> bool:
    """Whether these rows have results, which the model predicted about as well as it promised."""
    if bundle.classes or rows.result.isna().all():
        return False
    return _rmse(rows.result, rows.expected.to_numpy()) < MIN_WRONG_RMSE_RATIO * bundle.metrics["cv_rmse"]


def _culprits(bundle: Bundle, rows: pd.DataFrame, suspects: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The suspects, if the errors are large, and mostly go away when the model is not told their values."""
    if not suspects or bundle.classes or rows.result.count() < MIN_ROWS or _are_right(bundle, rows):
        return {}
    blanked = inputs_of(rows).assign(**dict.fromkeys(suspects, np.nan))
    without = _rmse(rows.result, bundle.predictor(bundle.encoder_(blanked)))
    if without > MAX_RMSE_RATIO_WITHOUT * _rmse(rows.result, rows.expected.to_numpy()):
        return {}
    return {name: rows[INPUT + name].notna().to_numpy() for name in suspects}


def _emptied(bundle: Bundle, rows: pd.DataFrame) -> dict[str, np.ndarray]:
    """The main numeric inputs that are now mostly blank, each with its blank rows."""
    routine = bundle.routine
    usual_shares = np.isnan(bundle.predictor.background).mean(axis=0)
    emptied = {}
    for name, usual_share in zip(bundle.inputs, usual_shares, strict=True):
        is_main = routine is None or name in routine.numbers
        is_blank = rows[INPUT + name].isna().to_numpy()
        is_emptied = is_blank.sum() >= 2 * MIN_ROWS and are_most(is_blank)
        if is_main and is_emptied and usual_share <= MAX_USUAL_BLANK_SHARE:
            emptied[name] = is_blank
    return emptied


def _rmse(results: pd.Series, predicted: np.ndarray) -> float:
    return float(np.sqrt(np.square(results - predicted).mean()))
