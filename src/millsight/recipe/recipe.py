"""Preparation, selector, search and model as one estimator, so that validation refits all of it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from joblib import parallel_config
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from threadpoolctl import ThreadpoolController

from millsight.borrowing import shared_by_threads
from millsight.bundle.predictor import COALITIONS, Predictor
from millsight.dataset.bounds import Bounds, BoundsRule
from millsight.dataset.task import Classification, Regression, Task
from millsight.evaluation.level import current_level
from millsight.evaluation.metrics import tuning_loss
from millsight.evaluation.splits import Folds, Split
from millsight.explain.shapley.dispatch import affordable
from millsight.findings import ignore
from millsight.forms import Form, Sum
from millsight.forms.evidence import fit_with_groups, form_of, held_out
from millsight.preparation.encoder import Encoder, Preparation, as_frame
from millsight.recipe.cache import Cache
from millsight.recipe.rows import ModelTarget, Rows
from millsight.recipe.selection import Selection, select, select_all
from millsight.recipe.tuning import Params, Tuner
from millsight.sampling import sample_rows

EXPLANATION_BUDGET = 6e9  # In the units of `explain.shapley.dispatch.cost`.
DEFAULT_PREPARATION = Preparation()
DEFAULT_FOLDS = Folds()
NO_CACHE = Cache()

# BLAS has one limit for the whole process, where OpenMP has one for each thread.
_one_blas_thread = shared_by_threads(lambda libraries: libraries.select(user_api="blas").limit(limits=1))


@dataclass(frozen=True, kw_only=True)
class Objective:
    """The inner folds' mean loss, in the target's units or as 1 − ROC AUC."""

    model: BaseEstimator
    rows: Rows
    splits: list[Split]
    unit: float

    def __call__(self, params: Params) -> float:
        """The loss of the model with these parameters."""
        rows = self.rows
        losses = []
        for train, test in self.splits:
            model = rows.fresh(self.model, train).set_params(**params)
            predicted = held_out(model, rows.X, rows.y, (train, test), rows.task.n_classes, groups=rows.groups)
            losses.append(tuning_loss(rows.y[test], predicted))
        return self.unit * float(np.mean(losses))


class Recipe(BaseEstimator):
    """Prepare, select, tune and fit. It takes a DataFrame with text and blanks, and classes as 0, 1, 2 and so on.

    Parameters
    ----------
    model : estimator
        It gets a numeric matrix and, for a quantity, a standardised target.
    selector : estimator with `get_support`, optional
        By default every input is kept.
    search : Tuner, optional
        By default the model's parameters are used as they are.
    preparation : Preparation
        How to scale inputs, and which to drop.
    cv : Folds
        The inner folds, for the selector, the search and the model.
    cache : Cache
        Where selections and trials are kept.
    trusted : tuple of str
        The types that saving a user's own estimator may include.
    n_jobs : int, default=1
        How many trials run at once.
    bounds_rule : BoundsRule, optional
        Finds what a quantity can be. By default it knows only that a quantity stays positive if it always was.

    Attributes
    ----------
    selection_ : Selection
        The inputs that were kept.
    params_ : dict
        The best parameters that the search found.
    trials_ : DataFrame
        A row for each of its trials.
    model_ : estimator
        The fitted model.
    level_ : float
        How far the process has drifted from the mean of the training rows, which new rows will share.
    predictor_ : Predictor
        All that prediction needs, as plain arrays.
    seconds_ : dict of str to float
        The time to "select", "tune" and "fit", when nothing is cached.
    """

    def __init__(
        self,
        model: BaseEstimator,
        selector: BaseEstimator | None = None,
        search: Tuner | None = None,
        *,
        preparation: Preparation = DEFAULT_PREPARATION,
        cv: Folds = DEFAULT_FOLDS,
        cache: Cache = NO_CACHE,
        trusted: tuple[str, ...] = (),
        n_jobs: int = 1,
        bounds_rule: BoundsRule | None = None,
    ) -> None:
        self.model = model
        self.selector = selector
        self.search = search
        self.preparation = preparation
        self.cv = cv
        self.cache = cache
        self.trusted = trusted
        self.n_jobs = n_jobs
        self.bounds_rule = bounds_rule

    def fit(
        self,
        X: pd.DataFrame | ArrayLike,
        y: ArrayLike,
        *,
        groups: np.ndarray | None = None,
        times: np.ndarray | None = None,
        task: Task | None = None,
        on_trials: Callable[[int], None] = ignore,
    ) -> Self:
        """Give the `task` where these rows may lack some of its classes. `on_trials` is told how many just finished."""
        table = as_frame(X)
        results = np.asarray(y)
        with self._repeatable():
            encoder = self.preparation.learn(table)
            offered = Rows(
                X=encoder(table), y=results, groups=groups, times=times, task=task or self._task_of(results), cv=self.cv
            )
            self.selection_ = self._select(encoder, offered)
            self.seconds_ = {"select": self.selection_.seconds}
            encoder = encoder.keep(np.flatnonzero(self.selection_.inputs.selected))

            target = ModelTarget.of(results, offered.task)
            rows = replace(offered, X=encoder(table), y=target.values, task=target.task)
            self._tune(rows, target.unit, on_trials)
            form, output_scale = self._fit_model(rows, target)

            n_background = affordable(form, rows.X.shape[1], EXPLANATION_BUDGET, COALITIONS)[1]
            self.predictor_ = Predictor(
                encoder=encoder,
                form=form,
                output_scale=output_scale,
                background=encoder.codes(table.iloc[sample_rows(len(table), n_background)]),
                n_classes=offered.task.n_classes,
                seen_classes=target.seen_classes,
                bounds=self._bounds_of(offered),
            )
        return self

    def predict(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        """Quantities, or the position of each row's likeliest class."""
        codes = self.encoder_.codes(as_frame(X))
        predicted = self.predictor_(self.encoder_.expand(codes, "F"))
        return predicted.argmax(axis=1) if is_classifier(self.model) else predicted

    @property
    def encoder_(self) -> Encoder:
        """Turns a table into the matrix of the selected inputs."""
        return self.predictor_.encoder

    @property
    def bounds(self) -> Bounds:
        """What the target can be."""
        return self.predictor_.bounds

    @property
    def form_(self) -> Form:
        """The fitted function of the encoder's matrix."""
        return self.predictor_.form

    @property
    def output_scale(self) -> str:
        """The scale of the form's outputs."""
        return self.predictor_.output_scale

    @contextmanager
    def _repeatable(self) -> Iterator[None]:
        """One thread for each library, so that sums are the same however many the workers."""
        libraries = ThreadpoolController()
        no_pool = parallel_config("sequential") if self.n_jobs == 1 else nullcontext()
        with no_pool, _one_blas_thread(libraries), libraries.select(user_api="openmp").limit(limits=1):
            yield

    def _task_of(self, y: np.ndarray) -> Task:
        if is_classifier(self.model):
            return Classification(labels=tuple(range(int(y.max()) + 1)))
        return Regression()

    def _select(self, encoder: Encoder, rows: Rows) -> Selection:
        if self.selector is None:
            return select_all(encoder)
        selector = rows.fresh(self.selector)
        key = self.cache.key(selector, rows, encoder.columns, encoder.input_of_column)
        return self.cache.remember(key, partial(select, selector, encoder, rows))

    def _tune(self, rows: Rows, unit: float, on_trials: Callable[[int], None]) -> None:
        """Sets `params_` and `trials_`."""
        if self.search is None:
            self.params_: Params = {}
            self.trials_ = pd.DataFrame()
            self.seconds_["tune"] = 0.0
            return
        start = time.perf_counter()
        self.params_, self.trials_ = self.search.run(
            Objective(model=self.model, rows=rows, splits=rows.splits(), unit=unit),
            cache=self.cache,
            key=self.cache.key(self.model, rows, unit),
            workers=self.n_jobs,
            on_trials=on_trials,
        )
        is_replayed = self.trials_.cached & ~self.trials_.duplicated(list(self.search.space))
        seconds_saved = self.trials_.seconds[is_replayed].sum() / self.n_jobs
        self.seconds_["tune"] = time.perf_counter() - start + seconds_saved

    def _fit_model(self, rows: Rows, target: ModelTarget) -> tuple[Form, str]:
        """Sets `model_` and `level_`. Gives the model's form, in the target's own units, and the name of its scale."""
        start = time.perf_counter()
        model = rows.fresh(self.model).set_params(**self.params_)
        self.model_ = fit_with_groups(model, rows.X, rows.y, groups=rows.groups)
        self.seconds_["fit"] = time.perf_counter() - start
        form, output_scale = form_of(self.model_, self.trusted)
        self.level_ = 0.0
        if rows.task.is_classification:
            return form, output_scale
        if rows.times is not None and self.cv.kind != "kfold":
            residuals = rows.y - form(rows.X)[:, 0]
            self.level_ = target.unit * current_level(residuals, rows.times)
        return Sum((form,), np.array([target.unit]), np.array([target.mean + self.level_])), output_scale

    def _bounds_of(self, rows: Rows) -> Bounds:
        if rows.task.is_classification:
            return Bounds()
        return (self.bounds_rule or BoundsRule()).learn(rows.y)
