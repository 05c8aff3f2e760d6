"""Rank runs that were scored on the same rows, and say which of them tie."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.evaluation.paired_runs import MeanLosses, paired_tests
from millsight.evaluation.significance import ALPHA

RECIPE_PARTS = ("model", "selector", "optimizer")
MAX_NAMED_TIES = 8
OTHER_METRICS = {  # What a leaderboard shows beside each primary metric.
    "rmse": ("mae", "mape", "r2", "tic", "wia", "bias"),
    "brier": ("precision", "recall", "f1", "false_positive_rate", "roc_auc", "average_precision"),
}


@dataclass(frozen=True)
class Version:
    """A run's model in the registry."""

    name: str
    number: int

    def __str__(self) -> str:
        return f"{self.name}/{self.number}"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A finished run."""

    run_id: str
    label: str  # Its name, without the seed.
    config_key: str  # Runs that differ only in their seed share this.
    comparable_key: str  # Runs with the same data, target and kind of validation share this.
    params: dict[str, str]
    metrics: dict[str, float]
    table: Callable[[str], pd.DataFrame | None]  # Reads one of `Analysis.tables`, if the run has it.
    version: Version | None = None  # None if it was deleted.
    verdict: str = ""  # The headline of its report.

    @property
    def primary(self) -> str:
        """The metric that ranks it."""
        return "rmse" if "cv_rmse" in self.metrics else "brier"

    @property
    def whole_name(self) -> str:
        """Its version, and its label with any part of the recipe that the label leaves out."""
        left_out = {
            part: f"{part}={self.params[part]}"
            for part in RECIPE_PARTS
            if self.params[part] != "none" and f"{part}=" not in self.label
        }
        model = [left_out.pop("model")] if "model" in left_out else []
        name = " ".join([*model, self.label, *left_out.values()])
        return f"{self.version} ({name})" if self.version else name


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The ranking of runs with the same data, target and kind of validation.

    Runs that differ only in their seed are one configuration, and their scores are averaged.

    Parameters
    ----------
    target : str
        The column that the runs predict.
    primary : {"rmse", "brier"}
        The metric that ranks them. Lower is better.
    entries : dict of str to Entry
        Each configuration's first seed, by its label, best first.
    leaderboard : DataFrame
        A row for each configuration, best first, with its scores and whether it `ties_for_first`.
    grid : DataFrame
        The best primary metric of each selector (rows) with each model (columns).
    tests : DataFrame
        The leader against each of the others. It beats those whose `p_holm` is under 0.05.
    newest_versions : dict of str to int
        For each model's name, the highest version among all the runs.

    Examples
    --------
    `millsight.compare` gives these as its result's `comparisons`. This one is of a single run, with no store.

    >>> from millsight.analysis.analysis import analyse_table
    >>> from millsight.data import nozzle
    >>> from millsight.models import LinearRegressor
    >>> run = analyse_table(nozzle.simulate(40), "flow", LinearRegressor())
    >>> params = {"model": "linear", "selector": "none", "optimizer": "none", "seed": "0", "target": "flow"}
    >>> names = {"run_id": "1", "label": "model=linear", "config_key": "linear", "comparable_key": "nozzle"}
    >>> [comparison] = compare([Entry(**names, params=params, metrics=run.metrics, table=run.tables.get)])
    >>> comparison.statement
    'model=linear is the only contender on these data.'
    """

    target: str
    primary: str
    entries: dict[str, Entry]
    leaderboard: pd.DataFrame
    grid: pd.DataFrame
    tests: pd.DataFrame
    newest_versions: dict[str, int]

    @property
    def leader(self) -> Entry:
        """The run with the best score."""
        return next(iter(self.entries.values()))

    @property
    def versions(self) -> list[Version]:
        """The configurations that are registered, best first."""
        return [entry.version for entry in self.entries.values() if entry.version]

    @property
    def setting(self) -> str:
        """What tells this ranking from the others."""
        params = self.leader.params
        return f"on {params['data']}, with {params['validation']} validation"

    @property
    def ties(self) -> list[str]:
        """The labels of the leader and of the runs that it does not beat beyond chance."""
        return self.leaderboard.run[self.leaderboard.ties_for_first].tolist()

    @property
    def statement(self) -> str:
        """Who leads, with its version and its verdict, and how sure that is."""
        sentences = [f"{self.leader.whole_name} {self._standing()}."]
        if self.leader.verdict:
            sentences.append(f"Its verdict: {self.leader.verdict}.")
        if len(self.entries) > 1:
            sentences.append(f"The leader's score is flattered by its having been picked from {len(self.entries)}.")
        if self.versions and self.leader.version is None:
            sentences.append(f"Its version was deleted, and the best that is still registered is {self.versions[0]}.")
        return " ".join(sentences)

    def _standing(self) -> str:
        if len(self.entries) == 1:
            return "is the only contender on these data"
        others = self.ties[1:]
        if not others:
            return "beats every other run beyond chance"
        named = others[:MAX_NAMED_TIES]
        if len(others) > MAX_NAMED_TIES:
            named.append(f"and {len(others) - MAX_NAMED_TIES} more")
        return f"leads, but ties for first with: {'; '.join(named)}"


def compare(entries: list[Entry]) -> list[Comparison]:
    """One comparison for each set of comparable runs, in order of appearance."""
    comparable = _grouped(entries, key=lambda entry: entry.comparable_key)
    return [_rank(runs) for runs in comparable]


def _grouped(entries: list[Entry], key: Callable[[Entry], str]) -> list[list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(key(entry), []).append(entry)
    return list(groups.values())


def _rank(entries: list[Entry]) -> Comparison:
    primary = entries[0].primary
    configs = [_one_for_each_seed(runs) for runs in _grouped(entries, key=lambda entry: entry.config_key)]
    configs.sort(key=lambda runs: _mean_metric(runs, f"cv_{primary}"))
    labels = _distinct([runs[0].label for runs in configs])
    by_label = dict(zip(labels, configs, strict=True))

    tests = paired_tests(
        [MeanLosses.of([run.table("predictions") for run in runs]) for runs in configs],
        inflation=max(runs[0].metrics["fold_overlap"] for runs in configs),  # It differs with the number of folds.
        absolute=primary == "rmse",
    )
    tests.insert(0, "run", labels[1:])
    ties_with_leader = (tests.p_holm >= ALPHA) | (tests.extra_loss <= 0)
    leaderboard = pd.DataFrame([_leaderboard_row(label, runs, primary) for label, runs in by_label.items()])
    leaderboard.insert(2, "ties_for_first", [True, *ties_with_leader])

    oldest_first = sorted((entry.version for entry in entries if entry.version), key=lambda version: version.number)
    return Comparison(
        target=configs[0][0].params["target"],
        primary=primary,
        entries={label: runs[0] for label, runs in by_label.items()},
        leaderboard=leaderboard,
        grid=leaderboard.pivot_table(values=primary, index="selector", columns="model", aggfunc="min"),
        tests=tests,
        newest_versions={version.name: version.number for version in oldest_first},
    )


def _one_for_each_seed(runs: list[Entry]) -> list[Entry]:
    """A repeat counts once, as its newest run. A run that is still registered comes before one that is not."""
    by_seed: dict[str, Entry] = {}
    for run in runs:
        seed = run.params["seed"]
        earlier = by_seed.get(seed)
        if run.version or earlier is None or earlier.version is None:
            by_seed[seed] = run
    return sorted(by_seed.values(), key=lambda run: run.version is None)


def _distinct(labels: list[str]) -> list[str]:
    """Labels that repeat are numbered.

    >>> _distinct(["a", "b", "a"])
    ['a', 'b', 'a (2)']
    """
    uses: Counter[str] = Counter()
    distinct = []
    for label in labels:
        uses[label] += 1
        distinct.append(label if uses[label] == 1 else f"{label} ({uses[label]})")
    return distinct


def _mean_metric(runs: list[Entry], name: str) -> float:
    return float(np.mean([run.metrics[name] for run in runs]))


def _leaderboard_row(label: str, runs: list[Entry], primary: str) -> dict[str, object]:
    first = runs[0]
    wanted = [primary, f"{primary}_se", *OTHER_METRICS[primary]]
    scored = [name for name in wanted if all(f"cv_{name}" in run.metrics for run in runs)]
    return {
        "run": label,
        "version": str(first.version or ""),
        **{name: _mean_metric(runs, f"cv_{name}") for name in scored},
        "baseline": _mean_metric(runs, f"baseline_{primary}"),
        "inputs": _mean_metric(runs, "inputs_selected"),
        "seconds": _mean_metric(runs, "seconds_fitting"),
        "seeds": len(runs),
        "verdict": first.verdict,
        **{part: first.params[part] for part in RECIPE_PARTS},
        "run_id": first.run_id,
    }
