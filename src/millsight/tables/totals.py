"""Rows that sum up a table or state its limits, and so are not batches."""

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.findings import Finding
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
MANY = 8  # Among this many other values, "average" is not one of a category's levels.


def labelled_totals(cells: pd.DataFrame) -> pd.Index:
    """Rows that call themselves a total, a statistic or a limit in one of the first columns."""
    found = np.zeros(len(cells), dtype=bool)
    for _, column in cells.iloc[:, :4].items():
        everything = as_text(column)
        text = everything.where(everything.str.contains(r"[^\d\s.,:/+-](?:\D|$)"), "")  # Words only, for speed.
        sums = _saying(text, rf"(?:.* )?(?:{SUMS})|(?:{SUMS})[ :].*")
        if sums.sum() <= max(1, len(text) / 3):
            found |= sums
        if len(text) <= 10 or not (labelled := _saying(text, rf"(?:.* )?(?:{MEANS})|{LIMITS}|{OTHERS}")).any():
            continue
        plain = np.flatnonzero(~labelled & ~sums)
        edges = labelled.copy()
        edges[plain.min(initial=len(text)) : max(plain.max(initial=0) - 2, 0)] = False
        if text[labelled].is_unique and (edges.sum() > 1 or _saying(text[edges], f"{MEANS}|{LIMITS}").any()):
            found |= edges
        if everything.iloc[plain].nunique() >= MANY and labelled.sum() <= len(text) / 3:
            found |= _saying(text, MEANS)
        found |= _saying(text, rf"(?:.*\d|daily|weekly|monthly) (?:{MEANS})") & (labelled.sum() <= len(text) / 3)
    return cells.index[found]


def unlabelled_total(source: Source) -> pd.Index:
    """The last row, if most of its numbers are the sums or the means of those above."""
    numbers = source.table.select_dtypes("number")
    above, last = numbers.iloc[:-1], numbers.iloc[-1].to_numpy()
    known = np.isfinite(last) & (last != 0)
    usable = known & (above.count() >= 5).to_numpy()
    low, high = above.min().to_numpy(), above.max().to_numpy()
    sums = np.isclose(above.sum().to_numpy(), last, rtol=1e-4, atol=0) & (np.maximum(-low, high) < np.abs(last))
    # The centre point of a designed experiment is a mean too, but it is also halfway between the ends.
    means = np.abs(above.mean().to_numpy() - last) < 5e-4 * (high - low)
    means &= np.abs((low + high) / 2 - last) > 5e-4 * (high - low)
    total = (sums & usable).sum() > known.sum() / 2 or (means & usable).sum() > max(2, known.sum() / 2)
    return source.cells.index[-1:] if total else source.cells.index[:0]


def without_totals(cells: pd.DataFrame, lines: pd.Index, options: ReadOptions) -> tuple[pd.DataFrame, list[Finding]]:
    if not len(lines) or options.totals == "keep":
        return cells, []
    if options.totals == "drop":
        return cells.drop(index=lines), [Finding("totals", f"Left out as totals: row {listing(lines)}.")]
    first = [str(cell) for cell in cells.loc[lines[0]].dropna() if cell != ""]
    raise UserError(
        f"Row {listing(lines)} looks like a total, a statistic or a limit, not a batch ({listing(first, 4)}). Remove "
        "such rows, or add data.read.totals=drop. If they are batches, add data.read.totals=keep."
    )


def _saying(text: pd.Series, pattern: str) -> np.ndarray:
    codes, distinct = pd.factorize(text)
    return np.asarray(distinct.str.fullmatch(rf"\s*(?:{pattern})[:\s]*", case=False), dtype=bool)[codes]
