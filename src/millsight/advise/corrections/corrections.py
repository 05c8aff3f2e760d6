"""For each row or batch, the smallest change that meets the limits, or the reason why none is advised."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from millsight.advise.controls import Control, make_control, training_ranges
from millsight.advise.corrections.cases import NO_ROW, Cases, with_settings
from millsight.advise.corrections.search import CorrectionSearch, Miss
from millsight.advise.goals import Goal, Outlook
from millsight.advise.parsing import ControlSpec, parse_specs
from millsight.bundle.bundle import Bundle
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.wording import cell

MAX_CANDIDATE_CELLS = 4_000_000  # Roughly the most numbers in one array of candidates.
# A case's largest batch of candidates is about this many, and that many more for each variable.
BASE_CANDIDATES = 1800
CANDIDATES_PER_VARIABLE = 12

IN_SPEC = "in_spec"
CHANGED = "changed"
UNREACHABLE = "unreachable"
NO_SUPPORTED_CHANGE = "no_supported_change"


@dataclass(frozen=True, kw_only=True)
class Corrections:
    """The advice on a table. Both of its tables have a row for each raw row."""

    settings: pd.DataFrame  # Each control's new value, or NaN where it stays.
    added: pd.DataFrame  # The status, the change in words, and the predictions after and before it.
    counts: dict[str, int]  # Rows or batches, by status.
    findings: tuple[Finding, ...]


class _Advice(NamedTuple):
    statuses: np.ndarray  # For each case.
    notes: np.ndarray
    new: np.ndarray  # (rows, controls): the new settings, with NaN where one stays.


def controls_of(bundle: Bundle, settings: ControlSpec) -> list[Control]:
    """The controls that the user names, among a model's raw inputs."""
    ranges = training_ranges(bundle)
    specs = parse_specs(settings, ranges)
    if not specs:
        raise UserError(
            "Name at least one column that may be changed.", [Remedy("For each", "--control", placeholder="COLUMN")]
        )
    assembly = bundle.assembly
    structure = (assembly.key, assembly.block) if assembly else ()
    for name in specs:
        if bundle.formats[name]["kind"] == "date" or name in structure:
            raise UserError(f"{name!r} is a date or part of a batch's structure, so it cannot be a control.")
    controls = [make_control(name, spec, ranges[name]) for name, spec in specs.items()]
    for control in controls:
        if assembly and control.name == assembly.weight and control.bounds[0] <= 0:
            raise UserError(f"Give {control.name!r} a lower bound above zero, since a batch must weigh something.")
    return controls


def find_corrections(goal: Goal, controls: list[Control], table: pd.DataFrame) -> Corrections:
    """`table` holds the raw columns that the model needs, already read as in training."""
    bundle = goal.bundle
    if not goal.has_limits:
        remedies = [Remedy("Give either or both", option, placeholder="V") for option in ("--min", "--max")]
        raise UserError(f"Say what {bundle.target!r} must be.", remedies)
    if not len(table):
        raise UserError("The table has no rows to advise on.")

    raw = table.reset_index(drop=True)
    case_of_row = bundle.assembly.batch_of(raw) if bundle.assembly else np.arange(len(raw))
    assembled = bundle.assemble(raw)
    codes = bundle.encoder_.codes(assembled)
    outlook = goal.outlook(codes)
    advice = _advise(goal, controls, raw, case_of_row=case_of_row, outlook=outlook)

    advised = with_settings(raw, controls, advice.new)
    notes = pd.DataFrame({"note": _with_novelty(advice.notes, bundle, codes=codes, novelty=outlook.novelty)})
    before = bundle.evaluate(assembled, level=goal.level).add_suffix("_before")
    by_case = pd.concat([notes, goal.predictions(advised), before], axis=1)
    if bundle.rules is not None and len(bundle.rules):
        by_case["rules_broken"] = bundle.rules.breaches(assembled)

    names = [control.name for control in controls]
    settings = advised[names].mask(np.isnan(advice.new))
    summary = pd.DataFrame({"status": advice.statuses[case_of_row], "change": _changes_in_words(raw[names], settings)})
    by_row = by_case.iloc[case_of_row].reset_index(drop=True)
    return Corrections(
        settings=settings,
        added=pd.concat([summary, raw[names].add_suffix("_before"), by_row], axis=1),
        counts=pd.Series(advice.statuses).value_counts().to_dict(),
        findings=tuple(finding for control in controls for finding in control.findings),
    )


def _advise(
    goal: Goal, controls: list[Control], raw: pd.DataFrame, *, case_of_row: np.ndarray, outlook: Outlook
) -> _Advice:
    """Search for the cases that are at risk."""
    n_cases = len(outlook.value)
    statuses = np.full(n_cases, IN_SPEC, dtype=object)
    notes = np.full(n_cases, "", dtype=object)
    new = np.full((len(raw), len(controls)), np.nan)
    at_risk = np.flatnonzero(goal.is_at_risk(outlook))
    for chunk, members in _chunks(case_of_row, at_risk, n_controls=len(controls)):
        cases = Cases(goal, controls, table=raw, members=members)
        search = CorrectionSearch(cases, before=outlook.value[chunk])
        search.run()
        statuses[chunk], notes[chunk] = zip(*_verdicts(search), strict=True)
        changed = np.flatnonzero(statuses[chunk] == CHANGED)
        new[cases.rows_of(changed)] = cases.changes(changed, search.cheapest.settings[changed])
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


def _verdicts(search: CorrectionSearch) -> Iterator[tuple[str, str]]:
    """Each case's status and note."""
    goal = search.goal
    is_unreachable = search.is_unreachable
    # The baseline may be a category's mean. A model that only matches it knows that category's effect and no other.
    is_unproven = search.moves_numbers & (not goal.bundle.beats_baseline)
    is_solved = search.is_solved
    is_unsupported = search.is_unsupported
    interval_fits = search.interval_fits
    for case, nearest in enumerate(search.closest[Miss.PREDICTION].values):
        if is_unreachable[case]:
            yield UNREACHABLE, f"The nearest prediction within the bounds is {goal.shown(nearest)}."
        elif is_unproven[case]:
            yield NO_SUPPORTED_CHANGE, "In validation, the model did not beat its baseline."
        elif is_solved[case]:
            yield CHANGED, ""
        elif is_unsupported[case]:
            yield NO_SUPPORTED_CHANGE, "Every setting within the bounds leaves it far from the training data."
        elif interval_fits[case]:
            yield NO_SUPPORTED_CHANGE, "The controls gain less than the model's error."
        else:
            yield NO_SUPPORTED_CHANGE, "Near the training data, no setting clears the limits by the model's error."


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
