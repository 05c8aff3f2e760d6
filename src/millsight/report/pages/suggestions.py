"""What the page and the workbook of `suggest` say."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from millsight.advise.contours import prediction_contours
from millsight.advise.corrections.brief import Brief
from millsight.advise.corrections.corrections import ADDED_COST, CHANGED, IMPROVED, IN_SPEC, Corrections
from millsight.advise.demands import CHANCE
from millsight.advise.goals.goal import trial_caution
from millsight.findings import Finding
from millsight.report.pages.advice import Advice
from millsight.report.pages.terms import contours_note, grounds_of, terms_of
from millsight.tables.presentation import columns_that_name_rows
from millsight.wording import percent

CHANCE_BEFORE = f"{CHANCE}_before"


def suggestions_summary(brief: Brief, corrections: Corrections) -> dict[str, object]:
    """A workbook's summary sheet."""
    terms = terms_of(brief.demands, corrections.feasible, brief.prices)
    asked = {name.capitalize(): value for name, value in terms.items()}
    caution = trial_caution(goal.bundle for goal in (brief.goal, *brief.limits.values()))
    return {"Answer": _answer(brief, corrections), **corrections.counts, **asked, "Caution": caution}


def suggestions_advice(
    brief: Brief, corrections: Corrections, *, table: pd.DataFrame, findings: Sequence[Finding]
) -> Advice:
    """The page. It maps the first row that is changed."""
    cases = _cases(corrections)
    moved = cases.index[cases["status"].isin([CHANGED, IMPROVED])]
    mapped = moved[0] if len(moved) else 0
    means = {f"mean_{name}": float(cases[name].mean()) for name in (CHANCE_BEFORE, CHANCE)}
    return Advice(
        command="suggest",
        title=f"Changes for {brief.demands}",
        answer=_answer(brief, corrections),
        is_met=set(corrections.counts) <= {IN_SPEC, CHANGED},
        table=table,
        shown=_shown(brief, corrections, table),
        asked=terms_of(brief.demands, corrections.feasible, brief.prices),
        figures={**corrections.counts, **means},
        findings=findings,
        grounds=grounds_of(corrections.feasible),
        contours=prediction_contours(brief.goal, corrections.feasible, corrections.advised.iloc[[mapped]]),
        contours_note=contours_note(corrections.feasible, f"Every other input is as advised for row {mapped + 1}"),
    )


def _cases(corrections: Corrections) -> pd.DataFrame:
    return corrections.added.iloc[corrections.first_rows]


def _answer(brief: Brief, corrections: Corrections) -> str:
    counts = corrections.counts
    cases = _cases(corrections)
    unit = "batches" if brief.goal.bundle.key else "rows"
    n_left = len(cases) - sum(counts.get(status, 0) for status in (IN_SPEC, CHANGED, IMPROVED))
    return (
        f"Of {len(cases):,} {unit}, {counts.get(IN_SPEC, 0):,} need no change, "
        f"{counts.get(CHANGED, 0):,} can be brought within the limits, {counts.get(IMPROVED, 0):,} can only be "
        f"improved, and {n_left:,} cannot be helped. On average, the chance of meeting the limits goes from "
        f"{percent(cases[CHANCE_BEFORE].mean())} to {percent(cases[CHANCE].mean())}."
    )


def _shown(brief: Brief, corrections: Corrections, table: pd.DataFrame) -> pd.DataFrame:
    """The rows that need something, or all if none does. Of a batch, the components that change, or its first."""
    added = corrections.added
    is_first = np.isin(added.index, corrections.first_rows)
    is_shown = (added["change"] != "") | (is_first & (added["status"] != IN_SPEC))
    key = brief.goal.bundle.key
    shown = pd.DataFrame(
        {
            "Row": added.index + 1,
            **({key: corrections.advised[key]} if key else _row_names(table, added)),
            "Status": added["status"],
            "Change": added["change"].where(added["change"] != "", added["note"]),
            "Chance now": added[CHANCE_BEFORE].map(percent),
            "Chance after": added[CHANCE].map(percent),
        }
    )
    if ADDED_COST in added:
        shown["Added cost"] = added[ADDED_COST]
    return shown[is_shown if is_shown.any() else is_first]


def _row_names(table: pd.DataFrame, added: pd.DataFrame) -> dict[str, pd.Series]:
    """Such as the lot, since the page's reader may not have the file."""
    own = table.iloc[:, : -added.shape[1]].set_axis(added.index)
    headings = [str(name) for name in own]
    columns = [column for _, column in own.items()]
    return {headings[j]: columns[j] for j in columns_that_name_rows(headings, columns) if headings[j] != "Row"}
