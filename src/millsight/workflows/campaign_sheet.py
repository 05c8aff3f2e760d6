"""Read a campaign's sheet and its candidates, and settle what each column is for."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from millsight.advise.next_runs.campaign import check_results
from millsight.advise.next_runs.factors import find_factors
from millsight.advise.parsing import ControlSpec, parse_range, parse_specs, split_specs
from millsight.dataset.proposals import CHANCE_BETTER, CHANCE_IN_SPEC, PROPOSAL_COLUMNS, proposal_columns
from millsight.dataset.spec import Spec, spec_of
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.names import column_remedies, fitting, match_column
from millsight.tables.source import ReadOptions, Source
from millsight.wording import listing
from millsight.workflows.reading import Reader, Table
from millsight.workflows.settings.reading import FileSettings
from millsight.workflows.workspace import Workspace

STATE_LIMITS = (
    Remedy("To keep them", "--limit", placeholder="COLUMN=LOW:HIGH"),
    Remedy("To drop them, and not take that result for a factor", "--ignore", placeholder="COLUMN"),
)


@dataclass(frozen=True, kw_only=True)
class SheetRequest:
    """A table of runs, and what the user says of its columns."""

    table: Table
    target: str
    candidates: Table | None = None
    controls: ControlSpec = ()
    fixed: ControlSpec = ()
    limits: ControlSpec = ()  # On other outcomes.
    ignore: Sequence[str] = ()
    categories: Sequence[str] = ()
    settings: FileSettings | None = None


@dataclass(frozen=True, kw_only=True)
class Sheet:
    """Every name is the table's own."""

    source: Source
    runs: pd.DataFrame  # The rows that have a setting.
    candidates: pd.DataFrame | None
    target: str
    limits: dict[str, Spec]
    specs: dict[str, object]  # Each factor, with what the user said of it.
    unused: list[str]  # The user's columns that are no factors, nor named as results.
    findings: tuple[Finding, ...]

    @property
    def settings(self) -> pd.DataFrame:
        """The factors of the runs, and then of the candidates."""
        return _stacked(self.runs, self.candidates, list(self.specs))


def read_sheet(request: SheetRequest, workspace: Workspace) -> Sheet:
    """With candidates, only the columns that they have too can be factors."""
    typed_limits = parse_specs(request.limits)
    reader = Reader(
        workspace=workspace,
        options=ReadOptions(**request.settings.read.model_dump()) if request.settings else ReadOptions(),
        ignore=request.ignore,
        categories=request.categories,
        results=(request.target, *typed_limits),
    )
    source = reader.read(request.table)
    table = source.table
    target = match_column(request.target, table.columns)
    if not proposal_columns(table.columns) and (taken := [name for name in PROPOSAL_COLUMNS if name in table]):
        raise UserError(f"The new rows need the column name {listing(taken)} for themselves. Rename yours.")
    limits = {name: _spec(name, limit) for name, limit in _matched(typed_limits.items(), table.columns).items()}
    if target in limits:
        raise UserError(f"{target!r} is the target, so it takes no limits. Aim at a value in their middle instead.")
    check_results(table, target, limits)
    if not limits and not request.ignore and _last_round_had_limits(table):
        raise UserError("The sheet's last round had limits on another result, and this one has none.", STATE_LIMITS)

    stated = _stated_factors(request, table)
    barred = {target, *limits, *proposal_columns(table.columns)}
    barred.update(match_column(name, table.columns) for name in request.ignore)
    if both := [name for name in stated if name in barred]:
        raise UserError(f"{listing(both)} cannot be a factor and also a result or ignored. Choose one.")
    offered = [name for name in table if name not in barred]
    waiting = table[table[target].isna()].dropna(how="all", subset=offered)
    awaited = [name for name in offered if len(waiting) and waiting[name].isna().all()]  # These are results too.
    usable = [name for name in offered if name in stated or name not in awaited]
    candidates = None
    if request.candidates is not None:
        candidates = _read_candidates(request.candidates, reader, table)
        usable = _shared(usable, candidates, needed=stated)
    factors = find_factors(_stacked(table, candidates, usable), named=stated)

    runs = table[table[factors].notna().any(axis=1)]
    if len(runs) < len(table):
        check_results(runs, target, limits)
    left_out = [name for name in offered if name not in factors]
    findings = [*source.findings, *_left_out(left_out, table)]
    if gappy := [name for name in factors if runs[name].hasnans]:
        advice = "A blank part of a recipe was taken as zero, and any other number as its median."
        findings.append(Finding("blank_settings", f"Some runs lack {listing(gappy)}.", advice, columns=tuple(gappy)))
    return Sheet(
        source=source,
        runs=runs,
        candidates=candidates,
        target=target,
        limits=limits,
        specs={name: stated.get(name) for name in factors},
        unused=left_out,
        findings=tuple(findings),
    )


def _last_round_had_limits(table: pd.DataFrame) -> bool:
    if CHANCE_BETTER not in table or CHANCE_IN_SPEC not in table:
        return False
    return bool(table[CHANCE_IN_SPEC][table[CHANCE_BETTER].notna()].tail(1).notna().any())


def _matched(typed: Collection[tuple[str, object]], columns: Iterable[str]) -> dict[str, object]:
    matched = {match_column(name, columns): spec for name, spec in typed}
    if len(matched) < len(typed):
        raise UserError(f"Two of {listing([name for name, _ in typed])} are the same column. Name it once.")
    return matched


def _spec(name: str, limit: object) -> Spec:
    stated = parse_range(name, limit)
    spec = spec_of(name, stated.low, stated.high) if stated is not None and stated.step is None else None
    if spec is None:
        raise UserError(f"Give the limits on {name!r} as LOW:HIGH, LOW: or :HIGH, such as {name}=200:")
    return spec


def _stated_factors(request: SheetRequest, table: pd.DataFrame) -> dict[str, object]:
    """A fixed factor is one with a list of one value."""
    stated = _matched(split_specs(request.controls, table.columns), table.columns)
    for name, value in _matched(split_specs(request.fixed, table.columns), table.columns).items():
        if name in stated or value is None:
            raise UserError(f"To hold {name!r} still, give it one value, as {name}=VALUE, and no bounds.")
        stated[name] = {value}
    for name in request.categories:
        stated.setdefault(match_column(name, table.columns), None)
    for name in stated:
        if table[name].isna().all() or table[name].dtype.kind == "M":
            raise UserError(f"{name!r} cannot be a factor without a number or a name in each run. Fill them in.")
    return stated


def _read_candidates(candidates: Table, reader: Reader, table: pd.DataFrame) -> pd.DataFrame:
    """Under the table's names. They are plans, so none of their numbers is a sensor's code for a blank."""
    if isinstance(candidates, pd.DataFrame) and candidates.empty:
        raise UserError("The list of candidates is empty.")
    texts = [name for name, column in table.items() if column.dtype.kind not in "fM"]
    options = replace(reader.options.for_joined(), sentinels=())
    own = replace(reader, options=options, categories=texts).read(candidates).table
    return own.rename(columns={fits[0]: name for name in table if len(fits := fitting(name, own.columns)) == 1})


def _shared(names: list[str], candidates: pd.DataFrame, *, needed: Collection[str]) -> list[str]:
    shared = [name for name in names if name in candidates]
    lacking = [name for name in (needed if shared else names) if name not in candidates]
    if lacking:
        raise UserError(f"The candidates lack {listing(lacking)}. Give them a column for each factor.")
    return shared


def _stacked(runs: pd.DataFrame, candidates: pd.DataFrame | None, names: list[str]) -> pd.DataFrame:
    return runs[names] if candidates is None else pd.concat([runs[names], candidates[names]], ignore_index=True)


def _left_out(names: list[str], table: pd.DataFrame) -> list[Finding]:
    filled = tuple(name for name in names if table[name].notna().any())
    if not filled:
        return []
    remedies = column_remedies("If one is", "--control", filled)
    return [Finding("not_factors", f"Not taken as factors: {listing(filled)}.", columns=filled, remedies=remedies)]
