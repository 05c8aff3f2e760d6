"""The search for a model's parameters: an Optuna study, asked in batches and replayed from a cache."""

import hashlib
import inspect
import logging
import re
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
import optuna
import pandas as pd
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from millsight.borrowing import logger_level, shared_by_threads
from millsight.errors import UserError
from millsight.recipe.cache import Cache

Params = dict[str, Any]
BATCH = 5  # For samplers that have no batch size of their own. It never depends on the number of workers.
MACHINE_TROUBLE = re.compile(r"memory|alloc|cuda|cudnn|cublas|device", re.IGNORECASE)  # In an error's type or text.

_quiet_optuna = shared_by_threads(lambda: logger_level("optuna", logging.ERROR))


@dataclass(frozen=True)
class Search:
    """`sampler` builds an Optuna sampler, and is given `seed`, `n_trials` and `search_space` if it takes them."""

    space: dict[str, BaseDistribution]
    sampler: Callable[..., optuna.samplers.BaseSampler]
    n_trials: int = 40
    seed: int = 0

    def run(
        self,
        objective: Callable[[Params], float],
        cache: Cache,
        key: str,
        workers: int = 1,
        progress: Callable[[int], object] | None = None,
    ) -> tuple[dict[str, Any], pd.DataFrame]:
        """The best parameters, and a table of all trials. A failed trial is recorded and the search goes on."""
        sampler = self.build_sampler()
        with _quiet_optuna():
            study = optuna.create_study(sampler=sampler)
        total = min(self.n_trials, getattr(sampler, "size", self.n_trials))
        rows: list[dict[str, Any]] = []
        pool = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1, pre_dispatch="all")
        with pool, _quiet_optuna():
            while len(rows) < total:
                size = sampler.batch_size(study) if hasattr(sampler, "batch_size") else BATCH
                trials = [study.ask(self.space) for _ in range(min(size, total - len(rows)))]
                results = _evaluate(objective, [trial.params for trial in trials], pool, cache, key)
                for trial, result in zip(trials, results, strict=True):
                    if result["error"]:
                        study.tell(trial, state=optuna.trial.TrialState.FAIL)
                    else:
                        study.tell(trial, result["loss"])
                    rows.append({"trial": trial.number + 1, **trial.params, **result})
                if progress:
                    progress(len(trials))
        table = pd.DataFrame(rows)
        if table.loss.isna().all():
            raise UserError(
                f"Every trial failed, so check the model's settings and space. The first said: {rows[0]['error']}"
            )
        return study.best_params, table.assign(best=np.fmin.accumulate(table.loss.to_numpy()))

    def build_sampler(self) -> Any:
        offered = {"seed": self.seed, "n_trials": self.n_trials, "search_space": self.space}
        wanted = inspect.signature(self.sampler).parameters.keys() - getattr(self.sampler, "keywords", {}).keys()
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            return self.sampler(**{name: value for name, value in offered.items() if name in wanted})


def distribution(spec: dict[str, Any]) -> BaseDistribution:
    """From `choices`, or from `low` and `high` with `log` or `step`. Whole-number bounds make a whole number."""
    if "choices" in spec:
        return CategoricalDistribution(spec["choices"])
    whole = all(isinstance(spec.get(name, 1), int) for name in ("low", "high", "step"))
    return (IntDistribution if whole else FloatDistribution)(**spec)


def _evaluate(
    objective: Callable[[Params], float], batch: list[Params], pool: joblib.Parallel, cache: Cache, key: str
) -> list[dict[str, Any]]:
    """Each result is kept the moment it arrives, and by this process, so that workers need no disk."""
    entries = [f"{key}/{hashlib.sha1(repr(params).encode()).hexdigest()}" for params in batch]
    results = {entry: found | {"cached": True} for entry in entries if (found := cache.get(entry))}
    missing = {entry: params for entry, params in zip(entries, batch, strict=True) if entry not in results}
    for entry, result in pool(joblib.delayed(_attempt)(objective, params, entry) for entry, params in missing.items()):
        if not MACHINE_TROUBLE.search(result["error"]):  # The same trial may succeed once the GPU is free.
            cache.put(entry, result)
        results[entry] = result | {"cached": False}
    return [results[entry] for entry in entries]


def _attempt(objective: Callable[[Params], float], params: Params, entry: str) -> tuple[str, dict[str, Any]]:
    start = time.perf_counter()
    try:
        loss, error = objective(params), ""
        if not np.isfinite(loss):
            raise FloatingPointError("The loss is not finite.")
    except (UserError, MemoryError, OSError):  # These say nothing about the parameters, and must not be remembered.
        raise
    except Exception as failure:
        loss, error = np.nan, f"{type(failure).__name__}: {failure}"
    return entry, {"loss": loss, "seconds": time.perf_counter() - start, "error": error}
