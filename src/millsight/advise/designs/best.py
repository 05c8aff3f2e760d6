"""The best settings of all inputs by one model, within limits on others, and what the user should know of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from millsight.advise.designs.problem import Problem
from millsight.advise.designs.sampling import seeded_generator
from millsight.advise.designs.search import DesignSearch
from millsight.errors import UserError
from millsight.findings import Finding

MAX_DESIGNS = 20


@dataclass(frozen=True, kw_only=True)
class Designs:
    """The best settings that a search found."""

    table: pd.DataFrame  # A row for each design, best first: its settings, each model's predictions, and flags.
    findings: tuple[Finding, ...]


def find_designs(problem: Problem, *, count: int = 3, seed: int = 0) -> Designs:
    """Up to `count` distinct designs, best first. If none meets the limits near the data, the nearest, flagged."""
    if not 1 <= count <= MAX_DESIGNS:
        raise UserError(f"Ask for 1 to {MAX_DESIGNS} designs, not {count}.")
    x = DesignSearch(problem, seeded_generator(seed)).run(count)
    settings = problem.table(x)
    judgement = problem.judge(x)

    outlook = problem.goal.raw_outlook(settings)
    best_value = outlook.value[0]
    noise = max(outlook.upper[0] - best_value, best_value - outlook.lower[0])
    is_within_noise = (judgement.loss - judgement.loss[0]) * problem.goal.error <= noise
    flags = pd.DataFrame(
        {
            "out_of_range": judgement.novelty > 1,
            "meets_limits": judgement.miss <= 0,
            "tied_with_best": is_within_noise & (is_within_noise.sum() > 1),
        }
    )
    findings = [finding for control in problem.controls for finding in control.findings]
    findings += _findings(problem, flags, best_value=best_value, noise=noise)
    table = pd.concat([settings.infer_objects(), _predictions(problem, settings), flags], axis=1)
    return Designs(table=table, findings=tuple(findings))


def _predictions(problem: Problem, settings: pd.DataFrame) -> pd.DataFrame:
    """Each model's columns. Those of a model with limits start with its name."""
    prefixes = ["", *(f"{name}_" for name in problem.limits)]
    parts = [
        goal.predictions(settings).drop(columns="out_of_range").add_prefix(prefix)
        for prefix, goal in zip(prefixes, problem.goals, strict=True)
    ]
    return pd.concat(parts, axis=1)


def _findings(problem: Problem, flags: pd.DataFrame, *, best_value: float, noise: float) -> Iterator[Finding]:
    """`noise` is how far the best design's interval reaches from its value."""
    if flags.out_of_range[0]:
        yield Finding(
            "designs_out_of_range",
            "Every design within these bounds is far from the training data, so its prediction may be wrong.",
        )
    if not flags.meets_limits[0]:
        yield Finding(
            "limits_missed", "No design meets the limits with the uncertainty counted. This one comes nearest."
        )
    wanted = problem.wanted_value
    if wanted is not None and abs(best_value - wanted) > noise:
        yield Finding(
            "value_not_reached",
            f"No supported design reaches {wanted:g}. The nearest prediction is {problem.goal.shown(best_value)}.",
        )
    if not problem.goal.bundle.beats_baseline:
        yield Finding(
            "baseline_not_beaten",
            "In validation, the model did not beat its baseline, so its best design may be no better than any.",
        )
    if flags.tied_with_best.any():
        yield Finding(
            "tied_designs",
            f"The first {flags.tied_with_best.sum()} designs tie within noise.",
            advice="Choose among them by cost or convenience.",
        )
