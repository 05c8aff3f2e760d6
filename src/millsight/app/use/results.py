"""Start a page's job, and turn what its workflow gives into a result's page."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
from starlette.responses import Response

from millsight.app.commands import command
from millsight.app.forms import READING, Form
from millsight.app.jobs.record import JobResult, Work
from millsight.app.site import Site
from millsight.app.tables import MAX_SHOWN_ROWS, Table
from millsight.app.use.menu import PAGES
from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.monitoring.movement import Movement
from millsight.tables.presentation import result_decimals
from millsight.wording import percent
from millsight.workflows.workspace import Workspace

PAGE = "page.html"
TO_MAIL = {PAGE: "Download the page, to mail it"}
SAID_ELSEWHERE = ("advice_page", "sheet")  # The kinds of findings that a result's page has no need of.
MAX_UPRIGHT_COLUMNS = 14
MAX_TURNED_ROWS = 10
FILLED_BY_BUTTONS = (READING, "millsight ", "--control", "--force")  # No form here has a field for other remedies.
# Words for the columns that Millsight adds. In the workbook they keep the names that the manual gives.
HEADINGS = {
    "prediction": "Prediction",
    "lower": "Interval from",
    "upper": "Interval to",
    "prediction_lower": "Interval from",
    "prediction_upper": "Interval to",
    "probability_in_spec": "Chance of passing",
    "probability_better": "Chance of a new best",
    "out_of_range": "Unlike the training rows",
    "out_of_range_reason": "Why unlike",
    "reasons": "Reasons",
    "meets_limits": "Meets the limits",
    "tied_with_best": "As good as the best",
    "added_cost": "Added cost",
    "why": "Why this run",
}
CHANCE_COLUMN = re.compile(r"(?:.*/\d+_)?probability_.*", re.DOTALL)
ADDED_COLUMN = re.compile(r"(?:(?P<model>.*)/\d+_)?(?P<name>.*?)(?P<before>_before)?", re.DOTALL)


def start(site: Site, form: Form, name: str, work: Work, *, title: str, words: Sequence[object]) -> Response:
    """Go to the job's page. `name` is the form's page, and `words` are its command's."""
    job = site.jobs.start(
        partial(_with_usable_remedies, work),
        title=title,
        command=command(*words),
        form=form,
        form_path=PAGES[name].path,
        template="use/result.html",
        is_training=name == "retrain",
    )
    return site.go(job.path)


def workbook_table(
    file: Path, *, title: str, n_rows: int, arrange: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame
) -> Table:
    """The first rows of a workbook that a workflow wrote, so that the page and the download agree."""
    cells = pd.read_excel(
        file, engine="calamine", nrows=MAX_SHOWN_ROWS, dtype=object, keep_default_na=False, na_values=[""]
    )
    table = shown_table(arrange(cells.infer_objects()), title=title, download=file.name)
    return table.model_copy(update={"n_rows": n_rows})


def shown_table(frame: pd.DataFrame, *, title: str, download: str = "") -> Table:
    """With Millsight's own columns in plain words, and without those that are empty."""
    filled = frame.loc[:, frame.notna().any()]
    is_chance = [
        bool(CHANCE_COLUMN.fullmatch(str(name))) and cells.dtype.kind in "fi" for name, cells in filled.items()
    ]
    texts = filled.round(result_decimals(filled))
    for position in (position for position, holds in enumerate(is_chance) if holds):
        texts.isetitem(position, filled.iloc[:, position].map(_as_chance, na_action="ignore"))
    table = Table.of(texts.rename(columns=_heading), title=title, download=download)
    table.is_numeric = [is_number or holds for is_number, holds in zip(table.is_numeric, is_chance, strict=True)]
    return table


def on_its_side(table: Table, *, row_name: str) -> Table:
    """A few rows of many columns become numbered columns."""
    if len(table.headings) <= MAX_UPRIGHT_COLUMNS or len(table.rows) > MAX_TURNED_ROWS:
        return table
    turned = {
        "headings": ["Column", *(f"{row_name} {count}" for count in range(1, len(table.rows) + 1))],
        "is_numeric": [False, *[True] * len(table.rows)],
        "rows": [list(row) for row in zip(table.headings, *table.rows, strict=True)],
        "n_rows": len(table.headings),
    }
    return table.model_copy(update=turned)


def movement_tables(movements: Sequence[Movement], folder: Path) -> list[Table]:
    """One table of every input's part in every difference, or none if there is no difference."""
    records: list[tuple[str, str, float, float | None, float | None]] = []
    for movement in movements:
        first, second = movement.names
        name = f"{second} against {first}" if movement.start is None else f"From {second}"
        records.append((name, "(the whole)", movement.change, movement.before, movement.after))
        records += [(name, cause.input, cause.effect, cause.before, cause.after) for cause in movement.causes]
        records.append((name, "(not explained)", movement.remainder, None, None))
    frame = pd.DataFrame(records, columns=["Difference", "Input", "Its part", "Before", "After"])
    return [Table.saved(frame, folder / "differences.xlsx", title="Each input's part")] if records else []


def _as_chance(share: float) -> str:
    """A workbook's 0 and 1 are rounded, and no model is that sure."""
    return percent(min(max(share, 1e-9), 1 - 1e-9))


def _heading(column: object) -> str:
    found = ADDED_COLUMN.fullmatch(str(column))
    assert found is not None
    name = found["name"]
    is_class = name.startswith("probability_")
    words = HEADINGS.get(name, f"Chance of {name.removeprefix('probability_')}" if is_class else None)
    if words is None:
        return f"{name}, unchanged" if found["before"] and not found["model"] else str(column)
    when = f"{words}, unchanged" if found["before"] else words
    return f"{when} ({found['model']})" if found["model"] else when


def _with_usable_remedies(work: Work, workspace: Workspace, folder: Path) -> JobResult:
    try:
        result = work(workspace, folder)
    except UserError as error:
        raise UserError(error.message, _usable(error.remedies)) from error
    findings = [finding for finding in result.findings if finding.kind not in SAID_ELSEWHERE]
    result.findings = [replace(finding, remedies=_usable(finding.remedies)) for finding in findings]
    return result


def _usable(remedies: Iterable[Remedy]) -> tuple[Remedy, ...]:
    return tuple(remedy for remedy in remedies if remedy.setting.startswith(FILLED_BY_BUTTONS))
