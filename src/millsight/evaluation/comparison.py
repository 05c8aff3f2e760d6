"""Rank runs that were scored on the same rows, and say which of them tie."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.evaluation.significance import holm, paired_p

SHOWN = {
    "rmse": ("rmse", "mae", "mape", "r2", "tic", "wia", "bias"),
    "brier": ("brier", "precision", "recall", "f1", "false_positive_rate", "roc_auc", "average_precision"),
}


@dataclass(frozen=True)
class Entry:
    """A finished run."""

    run_id: str
    label: str  # Its name, without the seed.
    contender: str  # Runs that differ only in their seed share this.
    arena: str  # Runs with the same data, target and kind of validation share this.
    params: dict[str, str]
    metrics: dict[str, float]
    table: Callable[[str], pd.DataFrame | None]  # Reads one of `Analysis.tables`, if the run has it.

    @property
    def primary(self) -> str:
        return "rmse" if "cv_rmse" in self.metrics else "brier"


@dataclass(frozen=True)
class Comparison:
    """One arena. Tables have a row a contender, best first."""

    target: str
    primary: str
    entries: dict[str, Entry]  # Each contender's first seed, by its label, best first.
    leaderboard: pd.DataFrame
    grid: pd.DataFrame  # Selectors × models: the best primary metric.
    tests: pd.DataFrame  # The leader against each of the others.

    @property
    def setting(self) -> str:
        """What tells this ranking from the others."""
        params = next(iter(self.entries.values())).params
        return f"on {params['data']}, with {params['validation']} validation"

    @property
    def ties(self) -> list[str]:
        return self.leaderboard.run[self.leaderboard.ties_for_first].tolist()

    @property
    def statement(self) -> str:
        leader, *others = self.ties
        if len(self.entries) == 1:
            return f"{leader} is the only run on these data."
        named = "; ".join(others[:8]) + (f"; and {len(others) - 8} more" if len(others) > 8 else "")
        verdict = f"leads, but ties for first with: {named}." if others else "beats every other run beyond chance."
        return f"{leader} {verdict} The leader's score is flattered by its having been picked from {len(self.entries)}."


def compare(entries: list[Entry]) -> list[Comparison]:
    """One comparison for each arena, in order of appearance."""
    arenas: dict[str, dict[str, list[Entry]]] = {}
    for entry in entries:
        arenas.setdefault(entry.arena, {}).setdefault(entry.contender, []).append(entry)
    return [_rank(list(contenders.values())) for contenders in arenas.values()]


def _rank(contenders: list[list[Entry]]) -> Comparison:
    primary = contenders[0][0].primary
    contenders = [
        list({run.params["seed"]: run for run in runs}.values()) for runs in contenders
    ]  # A repeat counts once.
    contenders.sort(key=lambda runs: float(np.mean([run.metrics[f"cv_{primary}"] for run in runs])))
    labels = pd.Series([runs[0].label for runs in contenders])
    labels += labels.groupby(labels).cumcount().map(lambda repeat: f" ({repeat + 1})" if repeat else "")
    errors = [_mean_errors(runs) for runs in contenders]
    inflation = max(runs[0].metrics["fold_overlap"] for runs in contenders)  # It differs with the number of folds.
    tests = pd.DataFrame(
        [_test(errors[0], other, inflation, primary) for other in errors[1:]],
        columns=["rows", "extra_loss", "p_plain_t_test", "p_corrected"],
        dtype=float,
    )
    tests.insert(0, "run", labels[1:].tolist())
    tests["p_holm"] = holm(tests.p_corrected.to_numpy())
    leaderboard = pd.DataFrame([_row(label, runs, primary) for label, runs in zip(labels, contenders, strict=True)])
    leaderboard.insert(1, "ties_for_first", [True, *((tests.p_holm >= 0.05) | (tests.extra_loss <= 0))])
    grid = leaderboard.pivot_table(primary, "selector", "model", aggfunc="min")
    firsts = {label: runs[0] for label, runs in zip(labels, contenders, strict=True)}
    return Comparison(contenders[0][0].params["target"], primary, firsts, leaderboard, grid, tests)


def _row(label: str, runs: list[Entry], primary: str) -> dict[str, object]:
    def mean(key: str) -> float:
        return float(np.mean([run.metrics[key] for run in runs]))

    scores = [primary, f"{primary}_se", *SHOWN[primary][1:]]
    return {
        "run": label,
        **{name: mean(f"cv_{name}") for name in scores if all(f"cv_{name}" in run.metrics for run in runs)},
        "baseline": mean(f"baseline_{primary}"),
        "inputs": mean("inputs_selected"),
        "seconds": mean("seconds_fitting"),
        "seeds": len(runs),
        **{name: runs[0].params[name] for name in ("model", "selector", "optimizer")},
        "run_id": runs[0].run_id,
    }


def _mean_errors(runs: list[Entry]) -> np.ndarray:
    """Columns: row, group, loss and the loss's root, each row's averaged over seeds."""
    table = pd.concat([run.table("predictions") for run in runs]) if len(runs) > 1 else runs[0].table("predictions")
    row, group, loss = (table[name].to_numpy() for name in ("row", "group", "loss"))  # type: ignore[index]
    rows, position, counts = np.unique(row, return_inverse=True, return_counts=True)
    return np.column_stack([rows, *(np.bincount(position, column) / counts for column in (group, loss, np.sqrt(loss)))])


def _test(leader: np.ndarray, other: np.ndarray, inflation: float, primary: str) -> tuple[float, ...]:
    """Quantities are tested on absolute errors, since a few rows dominate squared ones and leave a test no power."""
    _, here, there = np.intersect1d(leader[:, 0], other[:, 0], return_indices=True)
    rows, groups = leader[here, :2].T
    loss, absolute = (other[there, 2:] - leader[here, 2:]).T
    extra = absolute if primary == "rmse" else loss
    return len(rows), extra.mean() if len(rows) else 0.0, paired_p(extra, rows), paired_p(extra, groups, inflation)
