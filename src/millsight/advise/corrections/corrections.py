"""For each row or batch, the smallest change that meets the limits, or the reason why none is advised."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from millsight.advise.corrections.brief import Brief, stuck_parts
from millsight.advise.corrections.cases import NO_ROW, Cases, with_settings
from millsight.advise.corrections.scoreboard import Scoreboard
from millsight.advise.corrections.search import CorrectionSearch
from millsight.advise.demands import CHANCE
from millsight.advise.feasible.feasible import Feasible
from millsight.advise.goals.goal import Outlook
from millsight.advise.prices import price_of_each
from millsight.bundle.bundle import Bundle
from millsight.errors import UserError
from millsight.findings import Finding
from millsight.wording import cell

MAX_CANDIDATE_CELLS = 4_000_000  # Roughly the most numbers in one array of candidates.
# A case's largest batch of candidates is about this many, and that many more for each variable.
BASE_CANDIDATES = 1800
CANDIDATES_PER_VARIABLE = 12

IN_SPEC = "in_spec"
CHANGED = "changed"
IMPROVED = "improved"
UNREACHABLE = "unreachable"
NO_SUPPORTED_CHANGE = "no_supported_change"
ADDED_COST = "added_cost"


@dataclass(frozen=True, kw_only=True)
class Corrections:
    """The advice on a table. Both of its tables have a row for each raw row."""

    settings: pd.DataFrame  # Each control's new value, or NaN where it stays.
    added: pd.DataFrame  # The status, the change in words, and the predictions after and before it.
    counts: dict[str, int]  # Rows or batches, by status.
    findings: tuple[Finding, ...]
    feasible: Feasible
    advised: pd.DataFrame  # The raw rows, with the new settings.
    first_rows: np.ndarray  # Of each row or batch.


class _Advice(NamedTuple):
    statuses: np.ndarray  # For each case.
    notes: np.ndarray
    new: np.ndarray  # (rows, controls): the new settings, with NaN where one stays.


def find_corrections(brief: Brief, table: pd.DataFrame) -> Corrections:
    """`table` holds the raw columns that the models need, already read as in training."""
    brief.check()
    if not len(table):
        raise UserError("The table has no rows to advise on.")
    bundle = brief.goal.bundle
    raw = table.reset_index(drop=True)
    feasible = brief.feasible(raw)
    case_of_row = bundle.assembly.batch_of(raw) if bundle.assembly else np.arange(len(raw))
    before = [goal.raw_outlook(raw) for goal in brief.demands.goals]
    advice = _advise(brief, feasible, raw, case_of_row=case_of_row, before=before)

    advised = with_settings(raw, feasible.controls, advice.new)
    assembled = bundle.assemble(raw)
    chances = {CHANCE: brief.demands.raw_chance(advised), f"{CHANCE}_before": brief.demands.chance(before)}
    notes = _with_novelty(advice.notes, bundle, codes=bundle.encoder_.codes(assembled), novelty=before[0].novelty)
    by_case = pd.concat(
        [
            pd.DataFrame({"note": notes}),
            brief.goal.predictions(advised),
            brief.goal.predictions(raw).add_suffix("_before"),
            *(limit.predictions(advised).add_prefix(f"{name}_") for name, limit in brief.limits.items()),
        ],
        axis=1,
    )
    if bundle.rules is not None and len(bundle.rules):
        by_case["rules_broken"] = bundle.rules.breaches(assembled)
    by_case = by_case.assign(**chances)
    if brief.prices:
        moves = np.nan_to_num(advice.new - np.nan_to_num(feasible.read(raw)))
        by_case[ADDED_COST] = np.bincount(case_of_row, moves @ price_of_each(feasible.controls, brief.prices))

    names = [control.name for control in feasible.controls]
    settings = advised[names].mask(np.isnan(advice.new))
    summary = pd.DataFrame({"status": advice.statuses[case_of_row], "change": _changes_in_words(raw[names], settings)})
    by_row = by_case.iloc[case_of_row].reset_index(drop=True)
    return Corrections(
        settings=settings,
        added=pd.concat([summary, raw[names].add_suffix("_before"), by_row], axis=1),
        counts=pd.Series(advice.statuses).value_counts().to_dict(),
        findings=(
            *feasible.findings,
            *stuck_parts(feasible),
            *(finding for goal in brief.demands.goals for finding in goal.findings),
        ),
        feasible=feasible,
        advised=advised,
        first_rows=np.unique(case_of_row, return_index=True)[1],
    )


def _advise(
    brief: Brief, feasible: Feasible, raw: pd.DataFrame, *, case_of_row: np.ndarray, before: list[Outlook]
) -> _Advice:
    """Search for the cases that are at risk."""
    n_cases = len(before[0].value)
    statuses = np.full(n_cases, IN_SPEC, dtype=object)
    notes = np.full(n_cases, "", dtype=object)
    new = np.full((len(raw), len(feasible.controls)), np.nan)
    at_risk = np.flatnonzero(brief.demands.is_at_risk(before))
    prices = brief.prices
    for chunk, members in _chunks(case_of_row, at_risk, n_controls=len(feasible.controls)):
        cases = Cases(brief.demands, feasible, table=raw, members=members)
        board = Scoreboard(cases, [Outlook(*(field[chunk] for field in own)) for own in before], prices)
        CorrectionSearch(board).run()
        statuses[chunk], notes[chunk] = zip(*_verdicts(board), strict=True)
        changed = np.flatnonzero(np.isin(statuses[chunk], [CHANGED, IMPROVED]))
        new[cases.rows_of(changed)] = cases.changes(changed, board.cheapest.settings[changed])
    return _Advice(statuses=statuses, notes=notes, new=new)


def _chunks(case_of_row: np.ndarray, cases: np.ndarray, *, n_controls: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some cases at a time, the largest first, with their rows as `Cases.members` holds them."""
    sizes = np.bincount(case_of_row)
    rows_by_case = np.argsort(case_of_row, kind="stable")
    starts = np.cumsum(sizes) - sizes
    waiting = cases[np.argsort(-sizes[cases], kind="stable")]
    while len(waiting):
        components = np.arange(sizes[waiting[0]])
        n_variables = len(components) * n_controls
        cells_per_case = n_variables * (BASE_CANDIDATES + CANDIDATES_PER_VARIABLE * n_variables)
        chunk, waiting = np.split(waiting, [max(1, MAX_CANDIDATE_CELLS // cells_per_case)])
        rows = rows_by_case.take(starts[chunk, None] + components, mode="clip")
        yield chunk, np.where(components < sizes[chunk, None], rows, NO_ROW)


def _verdicts(board: Scoreboard) -> Iterator[tuple[str, str]]:
    """Each case's status and note."""
    goals = board.weakest_goals
    # The baseline may be a category's mean. A model that only matches it knows that category's effect and no other.
    is_unproven = board.moves_numbers & [not goal.bundle.beats_baseline for goal in goals]
    is_solved = board.is_solved
    falls_short = board.falls_short
    is_infeasible = board.is_infeasible
    shortfalls = board.shortfalls()
    is_unsupported = board.is_unsupported
    interval_fits = board.interval_fits
    for case in range(len(goals)):
        if is_infeasible[case]:
            yield NO_SUPPORTED_CHANGE, "No setting within the bounds keeps its totals, recipes and constraints."
        elif is_solved[case] and not is_unproven[case] and falls_short[case]:
            yield IMPROVED, "No supported change makes it sure enough. This one is about the likeliest to pass."
        elif is_solved[case] and not is_unproven[case]:
            yield CHANGED, ""
        elif case in shortfalls:
            goal, nearest = shortfalls[case]
            of_which = f" of {goal.bundle.target}" if len(board.demands.goals) > 1 else ""
            yield UNREACHABLE, f"The nearest prediction{of_which} within the bounds is {goal.shown(nearest)}."
        elif is_unproven[case]:
            yield NO_SUPPORTED_CHANGE, "In validation, the model did not beat its baseline."
        elif is_unsupported[case]:
            yield NO_SUPPORTED_CHANGE, "Every setting within the bounds leaves it far from the training data."
        elif interval_fits[case]:
            yield NO_SUPPORTED_CHANGE, "The controls gain less than the model's error."
        else:
            yield NO_SUPPORTED_CHANGE, "Near the training data, no setting is clearly likelier to pass."


def _with_novelty(notes: np.ndarray, bundle: Bundle, *, codes: np.ndarray, novelty: np.ndarray) -> np.ndarray:
    """The notes, with the reason added for each case that is out of range as it is."""
    novel = np.flatnonzero(novelty > 1)
    reasons = bundle.domain.explain_novelty(bundle.encoder_, codes[novel])
    extended = notes.copy()
    for case, reason in zip(novel, reasons, strict=True):
        extended[case] = f"{notes[case]} As given, it is out of range: {reason}.".lstrip()
    return extended


def _changes_in_words(old: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    texts = []
    for old_cells, new_cells in zip(old.to_numpy(dtype=object), new.to_numpy(dtype=object), strict=True):
        cells = zip(old.columns, old_cells, new_cells, strict=True)
        texts.append("; ".join(f"{name}: {cell(was)} to {cell(now)}" for name, was, now in cells if not pd.isna(now)))
    return texts
