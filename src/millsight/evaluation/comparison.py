"""Rank runs that were scored on the same rows, and say which of them tie."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.evaluation.significance import holm, paired_p

PARTS = ("model", "selector", "optimizer")
MAX_NAMED_TIES = 8
SHOWN = {
    "rmse": ("rmse", "mae", "mape", "r2", "tic", "wia", "bias"),
    "brier": ("brier", "precision", "recall", "f1", "false_positive_rate", "roc_auc", "average_precision"),
}


@dataclass(frozen=True)
class Version:
    """A run's model in the registry."""

    name: str
    number: int

    def __str__(self) -> str:
        return f"{self.name}/{self.number}"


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
    version: Version | None = None  # None if it was deleted.
    verdict: str = ""  # The headline of its report.

    @property
    def primary(self) -> str:
        return "rmse" if "cv_rmse" in self.metrics else "brier"

    @property
    def whole_name(self) -> str:
        """Its version, and its label with any part of the recipe that the label leaves out."""
        unsaid = [part for part in PARTS if self.params[part] != "none" and f"{part}=" not in self.label]
        words = [f"{part}={self.params[part]}" for part in unsaid]
        name = " ".join([words.pop(0), self.label, *words] if "model" in unsaid else [self.label, *words])
        return f"{self.version} ({name})" if self.version else name


@dataclass(frozen=True)
class Comparison:
    """One arena. Tables have a row a contender, best first."""

    target: str
    primary: str
    entries: dict[str, Entry]  # Each contender's first seed, by its label, best first.
    leaderboard: pd.DataFrame
    grid: pd.DataFrame  # Selectors × models: the best primary metric.
    tests: pd.DataFrame  # The leader against each of the others.
    newest_versions: dict[str, int]  # For each model's name, the highest version among all the runs.

    @property
    def leader(self) -> Entry:
        return next(iter(self.entries.values()))

    @property
    def versions(self) -> list[Version]:
        """The contenders that are registered, best first."""
        return [entry.version for entry in self.entries.values() if entry.version]

    @property
    def setting(self) -> str:
        """What tells this ranking from the others."""
        params = self.leader.params
        return f"on {params['data']}, with {params['validation']} validation"

    @property
    def ties(self) -> list[str]:
        return self.leaderboard.run[self.leaderboard.ties_for_first].tolist()

    @property
    def statement(self) -> str:
        """Who leads, with its version and its verdict, and how sure that is."""
        others = self.ties[1:]
        if len(self.entries) == 1:
            standing = "is the only run on these data"
        elif others:
            unnamed = f"; and {len(others) - MAX_NAMED_TIES} more" if len(others) > MAX_NAMED_TIES else ""
            standing = f"leads, but ties for first with: {'; '.join(others[:MAX_NAMED_TIES])}{unnamed}"
        else:
            standing = "beats every other run beyond chance"
        sentences = [f"{self.leader.whole_name} {standing}."]
        if self.leader.verdict:
            sentences.append(f"Its verdict: {self.leader.verdict}.")
        if len(self.entries) > 1:
            sentences.append(f"The leader's score is flattered by its having been picked from {len(self.entries)}.")
        if self.versions and self.leader.version is None:
            sentences.append(f"Its version was deleted, and the best that is still registered is {self.versions[0]}.")
        return " ".join(sentences)


def compare(entries: list[Entry]) -> list[Comparison]:
    """One comparison for each arena, in order of appearance."""
    arenas: dict[str, dict[str, list[Entry]]] = {}
    for entry in entries:
        arenas.setdefault(entry.arena, {}).setdefault(entry.contender, []).append(entry)
    return [_rank(list(contenders.values())) for contenders in arenas.values()]


def _rank(contenders: list[list[Entry]]) -> Comparison:
    primary = contenders[0][0].primary
    versions = sorted((run.version for runs in contenders for run in runs if run.version), key=lambda one: one.number)
    contenders = [_one_for_each_seed(runs) for runs in contenders]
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
    leaderboard.insert(2, "ties_for_first", [True, *((tests.p_holm >= 0.05) | (tests.extra_loss <= 0))])
    grid = leaderboard.pivot_table(primary, "selector", "model", aggfunc="min")
    firsts = {label: runs[0] for label, runs in zip(labels, contenders, strict=True)}
    return Comparison(
        target=contenders[0][0].params["target"],
        primary=primary,
        entries=firsts,
        leaderboard=leaderboard,
        grid=grid,
        tests=tests,
        newest_versions={version.name: version.number for version in versions},
    )


def _one_for_each_seed(runs: list[Entry]) -> list[Entry]:
    """A repeat counts once, as its newest run. A run that is still registered comes before one that is not."""
    by_seed: dict[str, Entry] = {}
    for run in runs:
        earlier = by_seed.get(run.params["seed"])
        if run.version or earlier is None or earlier.version is None:
            by_seed[run.params["seed"]] = run
    return sorted(by_seed.values(), key=lambda run: run.version is None)


def _row(label: str, runs: list[Entry], primary: str) -> dict[str, object]:
    def mean(key: str) -> float:
        return float(np.mean([run.metrics[key] for run in runs]))

    scores = [primary, f"{primary}_se", *SHOWN[primary][1:]]
    return {
        "run": label,
        "version": str(runs[0].version or ""),
        **{name: mean(f"cv_{name}") for name in scores if all(f"cv_{name}" in run.metrics for run in runs)},
        "baseline": mean(f"baseline_{primary}"),
        "inputs": mean("inputs_selected"),
        "seconds": mean("seconds_fitting"),
        "seeds": len(runs),
        "verdict": runs[0].verdict,
        **{name: runs[0].params[name] for name in PARTS},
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
