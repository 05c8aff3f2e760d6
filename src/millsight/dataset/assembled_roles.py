"""Carry the roles of raw columns over to the assembled table."""

from dataclasses import replace

import pandas as pd

from millsight.assembly.assembly import Assembly
from millsight.dataset.dataset import Roles
from millsight.dataset.grouping import kind_of
from millsight.findings import Finding
from millsight.names import fitting, match_column
from millsight.wording import listing


def assemble_for(table: pd.DataFrame, assembly: Assembly, roles: Roles) -> tuple[pd.DataFrame, Roles, list[Finding]]:
    """The assembled table and its roles. Identifiers and lots are no more inputs as summaries than as they are."""
    raw = table.columns.tolist()

    def found(*names: str | None) -> list[str]:
        return [fit for name in names if name for fit in fitting(name, raw)]

    results = [match_column(roles.target, raw), *found(*roles.outcomes)]
    table = table.drop(columns=[name for name in found(*roles.ignore) if name != assembly.key])
    assembly.check(table.columns, results)
    carried = [*results, *found(roles.group, roles.time, roles.baseline, roles.product)]
    settled = {*carried, *found(*roles.inputs, *roles.categories), *assembly.amounts, assembly.weight, assembly.block}
    labels = [name for name in table if assembly.key and name not in settled and _is_label(table[name])]
    counts = table[labels].groupby(assembly.batch_of(table)).nunique().max()
    assembled = assembly(table, [*carried, *counts.index[counts <= 1]])  # A whole batch's lot can still group it.
    mixed = counts.index[counts > 1].tolist()

    def renamed(*names: str) -> tuple[str, ...]:
        made = {name: [new for old in found(name) for new in assembly.summaries_of(old)] for name in names}
        return tuple(new for name in names for new in [new for new in made[name] if new in assembled] or [name])

    ignore = (*(name for name in roles.ignore if found(name) in ([], [assembly.key])), *renamed(*mixed))
    roles = replace(roles, ignore=ignore, inputs=renamed(*roles.inputs), categories=renamed(*roles.categories))
    message = f"Components' identifiers and lot numbers are not inputs: {listing(mixed)}."
    note = Finding("lot", message, "To use one: --category COLUMN or --input COLUMN.", tuple(mixed))
    return assembled, roles, [note] * bool(mixed)


def _is_label(column: pd.Series) -> bool:
    return kind_of(column) in ("identifier", "lot", "unread_date")
