"""The search for a model's parameters: an Optuna study, asked in batches and replayed from a cache."""

import hashlib
import inspect
import logging
import re
import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, asdict, dataclass
from typing import Any

import joblib
import numpy as np
import optuna
import pandas as pd
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler

from millsight.borrowing import logger_level, shared_by_threads
from millsight.errors import UserError
from millsight.findings import ignore
from millsight.recipe.cache import Cache

Params = dict[str, object]

TRIALS_PER_BATCH = 5  # For samplers that have no batch size of their own. It never depends on the number of workers.
MACHINE_TROUBLE = re.compile(r"memory|alloc|cuda|cudnn|cublas|device", re.IGNORECASE)  # In an error's type or text.

_quiet_optuna = shared_by_threads(lambda: logger_level("optuna", logging.ERROR))


@dataclass(frozen=True)
class Tuner:
    """`sampler` builds an Optuna sampler, and is given `seed`, `n_trials` and `search_space` if it takes them."""

    space: dict[str, BaseDistribution]
    sampler: Callable[..., BaseSampler]
    n_trials: int = 40
    _: KW_ONLY
    seed: int = 0

    def run(
        self,
        objective: Callable[[Params], float],
        *,
        cache: Cache,
        key: str,
        workers: int = 1,
        on_trials: Callable[[int], None] = ignore,
    ) -> tuple[Params, pd.DataFrame]:
        """The best parameters, and a table of all trials. A failed trial is recorded and the search goes on."""
        sampler = self.build_sampler()
        total = min(self.n_trials, getattr(sampler, "size", self.n_trials))  # A grid may have fewer points.
        records: list[dict[str, object]] = []
        pool = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1, pre_dispatch="all")
        evaluate = _Evaluator(objective=objective, pool=pool, cache=cache, key=key)
        with pool, _quiet_optuna():
            study = optuna.create_study(sampler=sampler)
            while len(records) < total:
                size = min(_batch_size(sampler, study), total - len(records))
                trials = [study.ask(self.space) for _ in range(size)]
                results = evaluate([trial.params for trial in trials])
                for trial, result in zip(trials, results, strict=True):
                    _tell(study, trial, result)
                    records.append({"trial": trial.number + 1, **trial.params, **asdict(result)})
                on_trials(size)
        table = pd.DataFrame(records)
        if table.loss.isna().all():
            raise UserError(
                f"Every trial failed, so check the model's settings and space. The first said: {table.error[0]}"
            )
        return study.best_params, table.assign(best=np.fmin.accumulate(table.loss.to_numpy()))

    def build_sampler(self) -> BaseSampler:
        """A new sampler. What a `functools.partial` has already given it is left as it is."""
        offered = {"seed": self.seed, "n_trials": self.n_trials, "search_space": self.space}
        given = getattr(self.sampler, "keywords", {})
        wanted = inspect.signature(self.sampler).parameters.keys() - given.keys()
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            return self.sampler(**{name: value for name, value in offered.items() if name in wanted})


def distribution(spec: Mapping[str, Any]) -> BaseDistribution:
    """From `choices`, or from `low` and `high` with `log` or `step`. Whole-number bounds make a whole number."""
    if "choices" in spec:
        return CategoricalDistribution(spec["choices"])
    if all(isinstance(spec[name], int) for name in ("low", "high", "step") if name in spec):
        return IntDistribution(**spec)
    return FloatDistribution(**spec)


@dataclass(frozen=True, kw_only=True)
class _TrialResult:
    loss: float
    seconds: float
    error: str  # Empty unless it failed.
    cached: bool = False


@dataclass(frozen=True, kw_only=True)
class _Evaluator:
    """Gives the results of a batch of trials, from the cache or else from the pool."""

    objective: Callable[[Params], float]
    pool: joblib.Parallel
    cache: Cache
    key: str

    def __call__(self, batch: list[Params]) -> list[_TrialResult]:
        entries = [f"{self.key}/{hashlib.sha1(repr(params).encode()).hexdigest()}" for params in batch]
        results = {}
        missing = {}
        for entry, params in zip(entries, batch, strict=True):
            if kept := self.cache.get(entry):
                results[entry] = _TrialResult(**kept | {"cached": True})
            else:
                missing[entry] = params
        attempts = (joblib.delayed(_attempt)(self.objective, params, entry) for entry, params in missing.items())
        # Each result is kept the moment it arrives, and by this process, so that workers need no disk.
        for entry, result in self.pool(attempts):
            results[entry] = result
            if not MACHINE_TROUBLE.search(result.error):  # The same trial may succeed once the GPU is free.
                self.cache.put(entry, asdict(result))
        return [results[entry] for entry in entries]


def _batch_size(sampler: BaseSampler, study: optuna.Study) -> int:
    return sampler.batch_size(study) if hasattr(sampler, "batch_size") else TRIALS_PER_BATCH


def _tell(study: optuna.Study, trial: optuna.Trial, result: _TrialResult) -> None:
    if result.error:
        study.tell(trial, state=optuna.trial.TrialState.FAIL)
    else:
        study.tell(trial, result.loss)


def _attempt(objective: Callable[[Params], float], params: Params, entry: str) -> tuple[str, _TrialResult]:
    """Results arrive in any order, so each comes with its cache entry's name."""
    start = time.perf_counter()
    error = ""
    try:
        loss = objective(params)
        if not np.isfinite(loss):
            raise FloatingPointError("The loss is not finite.")
    except (UserError, MemoryError, OSError):  # These say nothing about the parameters, and must not be remembered.
        raise
    except Exception as failure:
        loss = np.nan
        error = f"{type(failure).__name__}: {failure}"
    return entry, _TrialResult(loss=loss, seconds=time.perf_counter() - start, error=error)
