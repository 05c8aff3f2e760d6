"""Plan experiments, and find the best settings by registered models."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from millsight.advise.designs.best import find_designs
from millsight.advise.designs.problem import pose
from millsight.advise.designs.sampling import latin_hypercube
from millsight.advise.goals import TRIAL, Goal, goal_of
from millsight.advise.parsing import ControlSpec, parse_range, parse_specs
from millsight.bundle.bundle import Bundle
from millsight.dataset.task import Label
from millsight.errors import UserError
from millsight.findings import Finding
from millsight.tables.writing import check_destination, write_table
from millsight.workflows.loading import ModelReference, load_model
from millsight.workflows.workspace import PathLike, Workspace

Limits = str | Iterable[str] | Mapping[str | Bundle, object]

NEEDS_TRIAL = Finding("needs_trial", TRIAL)


@dataclass(frozen=True, kw_only=True)
class DesignSampleRequest:
    """A Latin hypercube over named ranges."""

    ranges: ControlSpec
    rows: int
    targets: Sequence[str] = ()  # Each gets an empty column.
    seed: int = 0
    output: PathLike | None = None


@dataclass(frozen=True, kw_only=True)
class DesignBestRequest:
    """The best settings by one model, within limits on others."""

    model: ModelReference
    aim: str | float = "min"  # Or "max", or a value to hit.
    fixed: ControlSpec = ()
    controls: ControlSpec = ()
    limits: Limits = ()
    count: int = 3
    level: float | None = None
    wanted: Label | None = None  # The class that passes, if there are more than two.
    seed: int = 0
    output: PathLike | None = None


@dataclass(frozen=True, kw_only=True)
class DesignResult:
    """A row for each design."""

    table: pd.DataFrame
    findings: tuple[Finding, ...] = ()


def run_design_sample(request: DesignSampleRequest, workspace: Workspace) -> DesignResult:
    """It needs no model and no store."""
    _check_output(request.output, workspace)
    table = latin_hypercube(request.ranges, request.rows, seed=request.seed, targets=request.targets)
    _write(table, request.output, workspace)
    return DesignResult(table=table)


def run_design_best(request: DesignBestRequest, workspace: Workspace) -> DesignResult:
    """Up to `count` distinct designs, best first."""
    _check_output(request.output, workspace)
    goal = goal_of(load_model(request.model, workspace), level=request.level, label=request.wanted)
    limits = _limits(request, workspace)
    problem = pose(goal, request.aim, fixed=request.fixed, bounds=request.controls, limits=limits)
    designs = find_designs(problem, count=request.count, seed=request.seed)
    _write(designs.table, request.output, workspace)
    return DesignResult(table=designs.table, findings=(*designs.findings, NEEDS_TRIAL))


def _limits(request: DesignBestRequest, workspace: Workspace) -> dict[str, Goal]:
    """By the name that each model's columns get."""
    specs = request.limits.items() if isinstance(request.limits, Mapping) else parse_specs(request.limits).items()
    limits: dict[str, Goal] = {}
    for model, spec in specs:
        bundle = load_model(model, workspace)
        name = model if isinstance(model, str) else bundle.target
        low, high = _limit_ends(name, spec, bundle)
        unique_name = f"{name}_{len(limits) + 1}" if name in limits else name
        limits[unique_name] = goal_of(bundle, low=low, high=high, level=request.level)
    return limits


def _limit_ends(name: str, spec: object, bundle: Bundle) -> tuple[float | None, float | None]:
    """A classifier needs neither end, since it has a threshold of its own."""
    bounds = parse_range(name, spec)
    if bounds is not None:
        low, high, step = bounds
        has_an_end = low is not None or high is not None
        if step is None and (has_an_end or bundle.task.is_classification):
            return low, high
    raise UserError(f"Give the limits on {name!r} as LOW:HIGH, LOW: or :HIGH, such as {name}=200:")


def _check_output(output: PathLike | None, workspace: Workspace) -> None:
    if output is not None:
        check_destination(workspace.resolve(output))


def _write(table: pd.DataFrame, output: PathLike | None, workspace: Workspace) -> None:
    workspace.checkpoint()
    if output is not None:
        write_table(workspace.resolve(output), table)
