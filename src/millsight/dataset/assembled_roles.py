"""Carry the roles of raw columns over to the assembled table."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from millsight.assembly.assembly import Assembly
from millsight.dataset.dataset import Roles
from millsight.dataset.kinds import Kind, kind_of
from millsight.findings import Finding
from millsight.names import column_remedies, fitting, match_column
from millsight.wording import listing

LABEL_KINDS = (Kind.IDENTIFIER, Kind.LOT, Kind.UNREAD_DATE)


def assemble_for(table: pd.DataFrame, assembly: Assembly, roles: Roles) -> tuple[pd.DataFrame, Roles, list[Finding]]:
    """The assembled table and its roles. Identifiers and lots are no more inputs as summaries than as they are."""
    raw = table.columns.tolist()
    results = [match_column(roles.target, raw), *_found(roles.outcomes, raw)]
    components = table.drop(columns=[name for name in _found(roles.ignore, raw) if name != assembly.key])
    assembly.check(components.columns, results)

    carried = [*results, *_found([roles.group, roles.time, roles.baseline, roles.product], raw)]
    stated_inputs = _found([*roles.inputs, *roles.categories], raw)
    settled = {*carried, *stated_inputs, *assembly.amounts, assembly.weight, assembly.block}
    unsettled = [name for name in components if name not in settled] if assembly.key else []
    labels = [name for name in unsettled if kind_of(components[name]) in LABEL_KINDS]
    most_in_a_batch = components[labels].groupby(assembly.batch_of(components)).nunique().max()
    of_batches = most_in_a_batch.index[most_in_a_batch <= 1].tolist()  # A whole batch's lot can still group it.
    of_components = most_in_a_batch.index[most_in_a_batch > 1].tolist()
    assembled = assembly(components, carry=[*carried, *of_batches])

    def renamed(names: Iterable[str]) -> tuple[str, ...]:
        """Each name's summaries, or the name itself if it has none."""
        new_names = []
        for name in names:
            summaries = [summary for fit in _found([name], raw) for summary in assembly.summaries_of(fit)]
            new_names += [summary for summary in summaries if summary in assembled] or [name]
        return tuple(new_names)

    not_dropped = [name for name in roles.ignore if _found([name], raw) in ([], [assembly.key])]
    assembled_roles = replace(
        roles,
        ignore=(*not_dropped, *renamed(of_components)),
        inputs=renamed(roles.inputs),
        categories=renamed(roles.categories),
    )
    return assembled, assembled_roles, _left_out(of_components)


def _found(typed: Iterable[str | None], columns: list[str]) -> list[str]:
    return [fit for name in typed if name for fit in fitting(name, columns)]


def _left_out(names: list[str]) -> list[Finding]:
    if not names:
        return []
    message = f"Components' identifiers and lot numbers are not inputs: {listing(names)}."
    as_category = column_remedies("To use one", "data.categories", names)
    as_input = column_remedies("To use one", "data.inputs", names)
    return [Finding("lot", message, columns=tuple(names), remedies=as_category + as_input)]
