"""Fit a recipe on parts of a table: in this process or in the pool, and only where no earlier run has."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone

from millsight.dataset.dataset import Dataset
from millsight.findings import ignore
from millsight.recipe.cache import Cache
from millsight.recipe.kept_fits import keep_fit, kept_fit
from millsight.recipe.progress import Progress, counting
from millsight.recipe.recipe import NO_CACHE, Recipe


def never_stop() -> None:
    """The checkpoint of work that nobody can cancel."""


def no_spare_cores() -> int:
    """Outside a sweep, no other job leaves a core idle."""
    return 0


@dataclass(frozen=True, kw_only=True)
class Fitter:
    """Where fits run, and who hears of them. None of it changes a result."""

    workers: int = 1
    finished: Cache = NO_CACHE  # Keeps whole fits for the repeat of a run that broke off.
    report: Callable[[Progress], None] = ignore
    checkpoint: Callable[[], None] = never_stop  # Raises to stop the work, between fits and batches of trials.
    spare_cores: Callable[[], int] = no_spare_cores  # Those that a single worker may take on by now.

    def fit_one(self, recipe: Recipe, data: Dataset, rows: np.ndarray) -> Recipe:
        """Fit once, in this process, with the pool working on the trials."""
        with counting("Trials", recipe.search.n_trials if recipe.search else 1, self.report) as advance:

            def on_trials(count: int) -> None:
                advance(count)
                self.checkpoint()

            unfitted = clone(recipe).set_params(n_jobs=self.workers)
            key = self._key(unfitted, data, rows)
            fit = kept_fit(self.finished, key, unfitted)
            if fit is None:
                fit = fit_rows(unfitted, data, rows, on_trials=on_trials)
                keep_fit(self.finished, key, fit)
        return fit

    def fit_all(self, recipe: Recipe, data: Dataset, parts: list[np.ndarray], *, stage: str) -> list[Recipe]:
        """Fit on each part's rows, with the pool working on the parts."""
        unfitted = clone(recipe)
        if self.finished.workers_are_remote:
            unfitted.set_params(cache=NO_CACHE)
        keys = [self._key(unfitted, data, rows) for rows in parts]
        kept = (kept_fit(self.finished, key, unfitted) for key in keys)
        fits = {part: fit for part, fit in enumerate(kept) if fit is not None}
        missing = [part for part in range(len(parts)) if part not in fits]
        fresh = self._fit_in_order(unfitted, data, [parts[part] for part in missing])
        with counting(stage, len(parts), self.report) as advance, closing(fresh):
            advance(len(fits))
            for part, fit in zip(missing, fresh, strict=True):
                fits[part] = fit
                keep_fit(self.finished, keys[part], fit)
                advance(1)
                self.checkpoint()
        return [fits[part] for part in range(len(parts))]

    def _key(self, recipe: Recipe, data: Dataset, rows: np.ndarray) -> str:
        return self.finished.key(recipe, data.X, data.y, data.groups, data.times, rows)

    def _fit_in_order(self, recipe: Recipe, data: Dataset, parts: list[np.ndarray]) -> Generator[Recipe, None, None]:
        """A single worker fits in this process, until spare cores make a pool worth while."""
        for done, rows in enumerate(parts):
            waiting = parts[done:]
            workers = self.workers
            if workers == 1 and len(waiting) > 1:
                workers += self.spare_cores()
            if workers > 1:
                pool = Parallel(workers, return_as="generator", batch_size=1, pre_dispatch="all")
                yield from pool(delayed(fit_rows)(clone(recipe), data, part) for part in waiting)
                return
            yield fit_rows(clone(recipe), data, rows, on_trials=lambda _: self.checkpoint())


def fit_rows(recipe: Recipe, data: Dataset, rows: np.ndarray, *, on_trials: Callable[[int], None] = ignore) -> Recipe:
    """Fit the recipe on these rows, and show it nothing of the others."""
    return recipe.fit(
        data.X.iloc[rows],
        data.y[rows],
        groups=data.groups[rows],
        times=None if data.times is None else data.times[rows],
        task=data.task,
        on_trials=on_trials,
    )
