"""Rows that sum up a table or state its limits, and so are not batches."""

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.tables.cells import as_text
from millsight.tables.source import ReadOptions, Source
from millsight.wording import listing

SUMS = r"(?:sub|grand)?[ -]?totals?|sum|summe|zwischensumme|gesamt|totale|合计|小计|总计"
MEANS = (
    r"average|avg\.?|mean|median|(?:std?\.?|standard) ?dev(?:iation|\.)?|mittelwert|durchschnitt|moyenne|promedio|"
    r"平均值?|标准差"
)
LIMITS = r"[ul][sc]l|(?:upper|lower)(?: spec)? limit|spec(?:ification)?|tolerance|sollwert|[ou][gt]w|上限|下限"
# Alone, each of these may be a person, a level or a lot.
OTHERS = r"m(?:in|ax)(?:imum|\.)?|sd|std|cv ?\(?%?\)?|count|n|range|target|nominal|m[eé]dia|最[大小]值?"
HAS_A_WORD = r"[^\d\s.,:/+-](?:\D|$)"

SEARCHED_COLUMNS = 4
ROWS_PER_SUMMARY = 3  # A label that is more frequent than this is one of a category's levels.
MIN_ROWS_FOR_STATISTICS = 11
MIN_NUMBERED_RUNS = 3
MIN_OTHER_VALUES = 8  # Among this many, "average" is not one of a category's levels.
FOOTER_ROWS = 2  # With other labels, among the statistics at the end.
MIN_SUMMED_ROWS = 5
SUM_TOLERANCE = 1e-4  # As a share of the sum.
MEAN_TOLERANCE = 5e-4  # As a share of the column's range.
MAX_SHOWN_CELLS = 4


def labelled_totals(cells: pd.DataFrame) -> pd.Index:
    """Rows that call themselves a total, a statistic or a limit in one of the first columns."""
    found = np.zeros(len(cells), dtype=bool)
    for _, column in cells.iloc[:, :SEARCHED_COLUMNS].items():
        text = as_text(column)
        words = text.where(text.str.contains(HAS_A_WORD), "")  # Fewer distinct texts are faster to search.
        is_sum = _saying(words, rf"(?:.* )?(?:{SUMS})|(?:{SUMS})[ :].*")
        if is_sum.sum() <= max(1, len(text) / ROWS_PER_SUMMARY):
            found |= is_sum
        if len(text) >= MIN_ROWS_FOR_STATISTICS:
            found |= _statistics(text, words, is_sum=is_sum)
        else:
            found |= _statistics_of_few(text, words)
    return cells.index[found]


def unlabelled_total(source: Source) -> pd.Index:
    """The last row, if most of its numbers are the sums or the means of those above."""
    numbers = source.table.select_dtypes("number")
    above = numbers.iloc[:-1]
    last = numbers.iloc[-1].to_numpy()
    known = np.isfinite(last) & (last != 0)
    usable = known & (above.count() >= MIN_SUMMED_ROWS).to_numpy()
    low, high = above.min().to_numpy(), above.max().to_numpy()

    is_sum = np.isclose(above.sum().to_numpy(), last, rtol=SUM_TOLERANCE, atol=0)
    is_sum &= np.maximum(-low, high) < np.abs(last)
    # The centre point of a designed experiment is a mean too, but it is also halfway between the ends.
    tolerance = MEAN_TOLERANCE * (high - low)
    is_mean = np.abs(above.mean().to_numpy() - last) < tolerance
    is_mean &= np.abs((low + high) / 2 - last) > tolerance

    half = known.sum() / 2
    if (is_sum & usable).sum() > half or (is_mean & usable).sum() > max(2, half):
        return source.cells.index[-1:]
    return source.cells.index[:0]


def without_totals(cells: pd.DataFrame, lines: pd.Index, options: ReadOptions) -> tuple[pd.DataFrame, list[Finding]]:
    """Keep or drop these rows as the options say. If they do not say, the user is asked."""
    if not len(lines) or options.totals == "keep":
        return cells, []
    if options.totals == "drop":
        return cells.drop(index=lines), [Finding("totals", f"Left out as totals: row {listing(lines)}.")]
    first = [str(cell) for cell in cells.loc[lines[0]].dropna() if cell != ""]
    raise UserError(
        f"Row {listing(lines)} looks like a total, a statistic or a limit, not a batch "
        f"({listing(first, MAX_SHOWN_CELLS)}). Remove such rows.",
        [
            Remedy("To leave them out", "data.read.totals", "drop"),
            Remedy("If they are batches", "data.read.totals", "keep"),
        ],
    )


def _statistics(text: pd.Series, words: pd.Series, *, is_sum: np.ndarray) -> np.ndarray:
    """The rows that one column labels as a statistic or a limit."""
    found = np.zeros(len(text), dtype=bool)
    is_labelled = _saying(words, rf"(?:.* )?(?:{MEANS})|{LIMITS}|{OTHERS}")
    if not is_labelled.any():
        return found
    batches = np.flatnonzero(~is_labelled & ~is_sum)
    first_batch = batches.min(initial=len(text))
    footer = max(batches.max(initial=0) - FOOTER_ROWS, 0)
    at_an_end = is_labelled.copy()
    at_an_end[first_batch:footer] = False
    if words[is_labelled].is_unique and (at_an_end.sum() > 1 or _saying(words[at_an_end], f"{MEANS}|{LIMITS}").any()):
        found |= at_an_end
    if is_labelled.sum() <= len(text) / ROWS_PER_SUMMARY:
        found |= _saying(words, rf"(?:.*\d|daily|weekly|monthly) (?:{MEANS})")
        if text.iloc[batches].nunique() >= MIN_OTHER_VALUES:
            found |= _saying(words, MEANS)
    return found


def _statistics_of_few(text: pd.Series, words: pd.Series) -> np.ndarray:
    """In a short table, "average" is taken for a statistic only among numbered runs, and never among other words."""
    is_labelled = _saying(words, rf"{MEANS}|{LIMITS}")
    others = text[~is_labelled]
    is_numbered = others.str.contains(r"\d") | (others == "")
    return is_labelled & (len(others) >= MIN_NUMBERED_RUNS and is_numbered.all())


def _saying(text: pd.Series, pattern: str) -> np.ndarray:
    codes, distinct = pd.factorize(text)
    return np.asarray(distinct.str.fullmatch(rf"\s*(?:{pattern})[:\s]*", case=False), dtype=bool)[codes]
