"""Propose the next runs of a campaign from its results so far."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.advise.designs.sampling import seeded_generator
from millsight.advise.next_runs.campaign import Aim, Campaign, campaign_of
from millsight.advise.next_runs.factors import Factors, describe_factors
from millsight.advise.next_runs.planning import Batch, plan_batch
from millsight.dataset.identity import counts_rows
from millsight.dataset.proposals import CHANCE_BETTER, LOWER, PREDICTION, ROUND, UPPER
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.report.figures.advice import Course
from millsight.report.pages.advice import Advice
from millsight.tables.appending import write_with_rows
from millsight.tables.presentation import result_decimals
from millsight.tables.writing import check_destination
from millsight.wording import compact, percent
from millsight.workflows.advice_record import check_page, record_advice
from millsight.workflows.campaign_sheet import Sheet, SheetRequest, read_sheet
from millsight.workflows.filled_sheets import check_no_results_lost
from millsight.workflows.workspace import PathLike, Workspace

MAX_COUNT = 100
NARROW_THEM = (
    Remedy("To change a range", "--control", placeholder="COLUMN=LOW:HIGH[:STEP]"),
    Remedy("If one is a result, or cannot be set", "--ignore", placeholder="COLUMN"),
)


@dataclass(frozen=True, kw_only=True)
class DesignNextRequest(SheetRequest):
    """The next runs towards an aim. With a `campaign`, the round is recorded under that name."""

    aim: str | float  # "max", "min", or a value to hit.
    count: int = 4
    constraints: str | Iterable[str] = ()
    seed: int = 0
    campaign: str | None = None
    output: PathLike | None = None
    page: PathLike | None = None


@dataclass(frozen=True, kw_only=True)
class DesignNextResult:
    """A row for each run to make, best first."""

    table: pd.DataFrame
    answer: str  # Where the campaign stands, in a sentence or two.
    findings: tuple[Finding, ...] = ()
    run_id: str | None = None


def run_design_next(request: DesignNextRequest, workspace: Workspace) -> DesignNextResult:
    """It needs no model, and no store unless the campaign is named."""
    aim = Aim.of(request.aim)
    rng = seeded_generator(request.seed)
    _check(request, workspace)
    sheet = read_sheet(request, workspace)
    if request.output is not None:
        check_no_results_lost(request.output, workspace, results=[sheet.target, *sheet.limits], kept=sheet.source.table)
    is_listed = sheet.candidates is not None
    factors = describe_factors(sheet.settings, sheet.specs, constraints=request.constraints, is_listed=is_listed)
    campaign = campaign_of(sheet.runs, factors.read(sheet.runs), target=sheet.target, aim=aim, specs=sheet.limits)
    batch = plan_batch(
        campaign,
        factors,
        count=request.count,
        candidates=None if sheet.candidates is None else factors.read(sheet.candidates),
        rng=rng,
        checkpoint=workspace.checkpoint,
    )

    rows = _new_rows(sheet, factors, batch)
    answer = _answer(campaign, batch)
    findings = (*sheet.findings, *([] if is_listed else [_varied(factors)]), *batch.findings)
    workspace.checkpoint()
    if request.output is not None:
        write_with_rows(workspace.resolve(request.output), sheet.source, rows)

    def describe() -> Advice:
        return _advice(request, campaign, factors, batch=batch, rows=rows, findings=findings)

    record = record_advice(describe, [], workspace, page=request.page, campaign=request.campaign)
    table = _as_given(rows, request, batch)
    return DesignNextResult(table=table, answer=answer, findings=(*findings, *record.findings), run_id=record.run_id)


def _check(request: DesignNextRequest, workspace: Workspace) -> None:
    if not isinstance(request.count, int | np.integer) or not 1 <= request.count <= MAX_COUNT:
        raise UserError(f"The number of runs must be a whole number from 1 to {MAX_COUNT}, not {request.count!r}.")
    if request.campaign is not None and not request.campaign.strip():
        raise UserError("The campaign's name is empty.")
    check_page(request.page, workspace)
    if request.output is not None:
        tables = (request.table, request.candidates)
        files = [table for table in tables if table is not None and not isinstance(table, pd.DataFrame)]
        check_destination(workspace.resolve(request.output), *map(workspace.resolve, files))


def _new_rows(sheet: Sheet, factors: Factors, batch: Batch) -> pd.DataFrame:
    """Settings, blank results, and what to expect. A column that numbers the runs goes on counting."""
    table = sheet.source.table
    if sheet.candidates is None:
        rows = factors.feasible.table(batch.settings)
        for name, column in table.items():
            if name not in rows and name in sheet.unused and counts_rows(column) and not column.hasnans:
                rows[name] = column.max() + 1 + np.arange(len(rows))
    else:
        shared = [name for name in sheet.candidates if name in sheet.specs or name in sheet.unused]
        rows = sheet.candidates[shared].iloc[batch.positions].reset_index(drop=True)
    rows = rows.assign(**dict.fromkeys([sheet.target, *sheet.limits], np.nan))
    last_round = pd.to_numeric(table[ROUND], errors="coerce").fillna(0).max() if ROUND in table else 0
    expectations = _rounded(batch.expectations)
    return rows[[name for name in table if name in rows]].assign(**{ROUND: int(last_round) + 1}, **expectations)


def _rounded(expectations: pd.DataFrame) -> pd.DataFrame:
    """As a workbook's results are. An interval's ends have longer names here, since a factor may be called `upper`."""
    decimals = result_decimals(expectations.rename(columns={LOWER: "lower", UPPER: "upper"}))
    if PREDICTION in decimals:
        decimals |= dict.fromkeys([LOWER, UPPER], decimals[PREDICTION])
    return expectations.round(decimals)


def _as_given(rows: pd.DataFrame, request: DesignNextRequest, batch: Batch) -> pd.DataFrame:
    """Candidates from a DataFrame keep their own index, cells and other columns."""
    if batch.positions is None:
        return rows
    if not isinstance(request.candidates, pd.DataFrame):
        return rows.set_axis(batch.positions)
    chosen = request.candidates.iloc[batch.positions]
    own = set(map(str, chosen.columns)) - {ROUND, *batch.expectations}
    return chosen.assign(**{name: column.to_numpy() for name, column in rows.items() if name not in own})


def _answer(campaign: Campaign, batch: Batch) -> str:
    best = campaign.best_so_far[-1]
    runs = f"{len(campaign.results):,} finished runs"
    chance = percent(batch.expectations[CHANCE_BETTER].max())
    n_under_way = len(campaign.under_way)
    waiting = f" {n_under_way:,} more {'is' if n_under_way == 1 else 'are'} under way." if n_under_way else ""
    if np.isnan(best):
        return f"None of the {runs} meets the limits.{waiting} The likeliest new run's chance of doing so is {chance}."
    within = " within the limits" if campaign.others else ""
    standing = f"The best {campaign.target}{within} in {runs} is {compact(best)}."
    return f"{standing}{waiting} The likeliest new run's chance of beating it is {chance}."


def _varied(factors: Factors) -> Finding:
    kept = "".join(f" Every run keeps {rule}." for rule in dict.fromkeys(map(str, factors.feasible.rules)))
    return Finding("factors", f"The factors are {'; '.join(factors.in_words)}.{kept}", remedies=NARROW_THEM)


def _advice(
    request: DesignNextRequest,
    campaign: Campaign,
    factors: Factors,
    *,
    batch: Batch,
    rows: pd.DataFrame,
    findings: Iterable[Finding],
) -> Advice:
    this_round = int(rows[ROUND].iloc[0])
    aim = campaign.aim.in_words(campaign.target)
    limits = {f"limits of {other.name}": other.spec for other in campaign.others}
    figures = {
        "round": this_round,
        "finished_runs": len(campaign.results),
        "runs_under_way": len(campaign.under_way),
        CHANCE_BETTER: batch.expectations[CHANCE_BETTER].max(),
        "probability_of_gain": batch.chance_of_gain,
    }
    source = "The runs were chosen from a list of candidates." if batch.positions else _varied(factors).message
    return Advice(
        command="design next",
        title=f"Round {this_round}: the next runs for {aim}",
        answer=_answer(campaign, batch),
        is_met=not batch.findings,
        table=rows,
        shown=rows.drop(columns=ROUND).dropna(axis=1, how="all"),
        asked={"aim": aim, **limits, "rows": request.count, "seed": request.seed},
        figures=figures,
        findings=[finding for finding in findings if finding.kind != "factors"],
        grounds=[source, "Predictions and their 90% intervals come from the finished runs alone."],
        course=Course(
            target=campaign.target,
            results=campaign.results,
            is_within_limits=np.isfinite(campaign.merits),
            best=campaign.best_so_far,
            round=this_round,
        ),
    )
