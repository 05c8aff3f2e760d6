"""For each row or batch, the smallest change that meets the limits, or the reason why none is advised."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.advise.controls import Control, Settings, control, inputs_of, named
from millsight.advise.corrections.cases import Cases, with_settings
from millsight.advise.corrections.search import PLAIN, SAFE, UNSUPPORTED, Search
from millsight.advise.goals import Goal
from millsight.bundle.bundle import Bundle
from millsight.errors import UserError
from millsight.wording import cell

CANDIDATE_CELLS = 4_000_000  # Roughly the most numbers in one array of candidates.


@dataclass(frozen=True)
class Corrections:
    """Both tables have a row for each raw row."""

    settings: pd.DataFrame  # Each control's new value, or NaN where it stays.
    added: pd.DataFrame
    counts: dict[str, int]  # Rows or batches, by status.


def controls_of(bundle: Bundle, settings: Settings) -> list[Control]:
    inputs, assembly = inputs_of(bundle), bundle.assembly
    said = named(settings, inputs)
    if not said:
        raise UserError("Name at least one column that may be changed, with --control COLUMN.")
    for name in said:
        if bundle.formats[name]["kind"] == "date" or (assembly and name in (assembly.key, assembly.block)):
            raise UserError(f"{name!r} is a date or part of a batch's structure, so it cannot be a control.")
    controls = [control(name, value, inputs[name]) for name, value in said.items()]
    if assembly and assembly.weight in said and (weight := controls[list(said).index(assembly.weight)]).bounds[0] <= 0:
        raise UserError(f"Give {weight.name!r} a lower bound above zero, since a batch must weigh something.")
    return controls


def correct(goal: Goal, controls: list[Control], table: pd.DataFrame) -> Corrections:
    """`table` holds the raw columns that the model needs, already read as in training."""
    if goal.low == -np.inf and goal.high == np.inf:
        raise UserError(f"Say what {goal.bundle.target!r} must be, with --min, --max or both.")
    if not len(table):
        raise UserError("The table has no rows to advise on.")
    bundle, table = goal.bundle, table.reset_index(drop=True)
    case_of = bundle.assembly.batch_of(table) if bundle.assembly else np.arange(len(table))
    assembled = bundle.assemble(table)
    codes = bundle.encoder_.codes(assembled)
    outlook = goal.outlook(codes)
    value = outlook.value
    at_risk = goal.miss(value) >= 0 if bundle.classes else goal.interval_miss(outlook) > 0
    status, notes = np.full(len(value), "in_spec", dtype=object), np.full(len(value), "", dtype=object)
    new = np.full((len(table), len(controls)), np.nan)
    for chunk, members in _chunks(case_of, np.flatnonzero(at_risk), len(controls)):
        cases = Cases(goal, controls, table, members)
        search = Search(cases, value[chunk]).run()
        status[chunk], notes[chunk] = zip(*_verdicts(search), strict=True)
        changed = np.flatnonzero(status[chunk] == "changed")
        new[members[changed][members[changed] >= 0]] = cases.changes(changed, search.best[changed])
    strange = np.flatnonzero(outlook.novelty > 1)
    culprits = bundle.domain.explain_novelty(bundle.encoder_, codes[strange], bundle.encoder_.expand(codes[strange]))
    for case, culprit in zip(strange, culprits, strict=True):
        notes[case] = f"{notes[case]} As given, it is out of range: {culprit}.".lstrip()
    advised = with_settings(table, controls, new)
    after = bundle.evaluate(bundle.assemble(advised), level=goal.level)
    before = bundle.evaluate(assembled, level=goal.level).add_suffix("_before")
    by_case = pd.concat([pd.DataFrame({"note": notes}), after, before], axis=1)
    if bundle.rules is not None and len(bundle.rules):
        by_case["rules_broken"] = bundle.rules.breaches(assembled)
    names = [control.name for control in controls]
    settings = advised[names].mask(np.isnan(new))
    first = pd.DataFrame({"status": status[case_of], "change": _described(table[names], settings)})
    parts = [first, table[names].add_suffix("_before"), by_case.iloc[case_of].reset_index(drop=True)]
    return Corrections(settings, pd.concat(parts, axis=1), pd.Series(status).value_counts().to_dict())


def _chunks(case_of: np.ndarray, cases: np.ndarray, controls: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some cases at a time, the largest first, with the table of their rows."""
    sizes, order = np.bincount(case_of), np.argsort(case_of, kind="stable")
    starts, cases = np.cumsum(sizes) - sizes, cases[np.argsort(-sizes[cases], kind="stable")]
    while len(cases):
        slots = np.arange(sizes[cases[0]])
        width = len(slots) * controls
        chunk, cases = np.split(cases, [max(1, CANDIDATE_CELLS // (width * (1800 + 12 * width)))])
        places = np.minimum(starts[chunk, None] + slots, len(order) - 1)
        yield chunk, np.where(slots < sizes[chunk, None], order[places], -1)


def _verdicts(search: Search) -> Iterator[tuple[str, str]]:
    goal, (safe, plain) = search.goal, search.misses[[SAFE, PLAIN]]
    # The baseline may be a category's mean. A model that only matches it knows that category's effect and no other.
    numbers_moved = ((search.best != search.cases.origin) & ~search.category).any(axis=1)
    unproven = numbers_moved & (not goal.bundle.metrics.get("beats_baseline", 1))
    for case in range(len(safe)):
        if plain[case] > 0:
            yield "unreachable", f"The nearest prediction within the bounds is {goal.shown(search.values[case])}."
        elif unproven[case]:
            yield "no_supported_change", "In validation, the model did not beat its baseline."
        elif search.solved[case]:
            yield "changed", ""
        elif safe[case] >= UNSUPPORTED:
            yield "no_supported_change", "Every setting within the bounds leaves it far from the training data."
        elif safe[case] <= 0:
            yield "no_supported_change", "The controls gain less than the model's error."
        else:
            yield "no_supported_change", "Near the training data, no setting clears the limits by the model's error."


def _described(old: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    return [
        "; ".join(
            f"{name}: {cell(was)} to {cell(now)}"
            for name, was, now in zip(old.columns, before, after, strict=True)
            if not pd.isna(now)
        )
        for before, after in zip(old.to_numpy(dtype=object), new.to_numpy(dtype=object), strict=True)
    ]
