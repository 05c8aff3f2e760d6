"""Preparation, selector, search and model as one estimator, so that validation refits all of it."""

import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import ThreadpoolController

from millsight.bundle.predictor import COALITIONS, Predictor
from millsight.dataset.bounds import Bounds, BoundsRule
from millsight.errors import UserError
from millsight.evaluation.level import current_level
from millsight.evaluation.metrics import tuning_loss
from millsight.evaluation.splits import Folds, Split
from millsight.explain.shapley.dispatch import affordable
from millsight.forms import Form, Sum
from millsight.forms.evidence import fit_with_groups, form_of, held_out
from millsight.portable import Portable
from millsight.preparation.encoder import Encoder, Preparation, as_frame
from millsight.recipe.cache import Cache
from millsight.recipe.tuning import Search
from millsight.sampling import sample_rows

EXPLANATION_BUDGET = 6e9  # In the units of `explain.shapley.cost`.


@dataclass(frozen=True)
class Selection(Portable, tag="selection"):
    inputs: pd.DataFrame  # For each input offered: whether it is `selected`, and the method's own figures.
    curve: pd.DataFrame
    fell_back: bool
    seconds: float


@dataclass(frozen=True)
class Rows:
    """Prepared training rows, and how they may be split."""

    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None
    times: np.ndarray | None
    classes: int
    cv: Folds

    def splits(self, within: Any = slice(None)) -> list[Split]:
        """An early fold may hold a single date, or a single lot. Its inner folds then keep what they can."""
        y, classes = self.y[within], self.classes > 0
        groups, times = (None if column is None else column[within] for column in (self.groups, self.times))
        for kept in ((groups, times), (groups, None)):
            with suppress(UserError):
                return self.cv.split(y, classes, *kept)
        return self.cv.split(y, classes, None, None)

    def fresh(self, estimator: Any, within: Any = slice(None)) -> Any:
        """A clone that splits these rows as `cv` says."""
        estimator = clone(estimator)
        names = [name for name in estimator.get_params() if name.rpartition("__")[2] == "cv"]
        return estimator.set_params(**{name: self.splits(within) for name in names})


@dataclass(frozen=True)
class Objective:
    """The inner folds' mean loss, in the target's units or as 1 − ROC AUC."""

    model: Any
    rows: Rows
    splits: list[Split]
    unit: float

    def __call__(self, params: dict[str, Any]) -> float:
        rows, losses = self.rows, []
        for split in self.splits:
            model = rows.fresh(self.model, split[0]).set_params(**params)
            predicted = held_out(model, rows.X, rows.y, split, rows.classes, rows.groups)
            losses.append(tuning_loss(rows.y[split[1]], predicted))
        return self.unit * float(np.mean(losses))


class Recipe(BaseEstimator):
    """Takes a DataFrame with text and blanks. Classes are given as 0, 1, 2 and so on.

    `trusted` lists the types that saving a user's own estimator may include. `bounds_rule` finds what a quantity
    can be, and by default knows only that it stays positive if it always was.
    """

    def __init__(
        self,
        model: Any,
        selector: Any = None,
        search: Search | None = None,
        preparation: Preparation = Preparation(),  # noqa: B008, RUF100 (frozen)
        cv: Folds = Folds(),  # noqa: B008, RUF100
        cache: Cache = Cache(),  # noqa: B008, RUF100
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
        X: Any,
        y: Any,
        groups: np.ndarray | None = None,
        times: np.ndarray | None = None,
        classes: int | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> Self:
        """`classes` is their number, where these rows may lack some. `progress` is told of finished trials."""
        alone = parallel_config("sequential") if self.n_jobs == 1 else nullcontext()
        with alone, ThreadpoolController().limit(limits=1):  # The same sums, however many the workers.
            return self._fit(as_frame(X), np.asarray(y), groups, times, classes, progress)

    def _fit(self, table: pd.DataFrame, y: np.ndarray, groups: Any, times: Any, classes: Any, progress: Any) -> Self:
        classes = (classes or int(y.max()) + 1) if is_classifier(self.model) else 0
        encoder = self.preparation.learn(table)
        self.selection_ = self._select(encoder, Rows(encoder(table), y, groups, times, classes, self.cv))
        encoder = encoder.keep(np.flatnonzero(self.selection_.inputs.selected))
        mean, unit = (0.0, 1.0) if classes else (float(y.mean()), float(y.std()) or 1.0)
        seen, numbered = np.unique(y, return_inverse=True) if classes else (np.zeros(0, dtype=int), (y - mean) / unit)
        rows = Rows(encoder(table), numbered, groups, times, len(seen), self.cv)
        self.seconds_ = {"select": self.selection_.seconds, "tune": self._tune(rows, unit, progress)}
        start = time.perf_counter()
        model = rows.fresh(self.model).set_params(**self.params_)
        self.model_ = fit_with_groups(model, rows.X, rows.y, groups)
        self.seconds_["fit"] = time.perf_counter() - start
        form, scale = form_of(self.model_, self.trusted)
        self.level_ = 0.0  # How far the process has drifted from the mean of these rows, which new rows will share.
        if not classes:
            if times is not None and self.cv.kind != "kfold":
                self.level_ = unit * current_level(rows.y - form(rows.X)[:, 0], times)
            form = Sum((form,), np.array([unit]), np.array([mean + self.level_]))
        background = sample_rows(len(y), affordable(form, rows.X.shape[1], EXPLANATION_BUDGET, COALITIONS)[1])
        self.predictor_ = Predictor(
            encoder=encoder,
            form=form,
            output_scale=scale,
            background=encoder.codes(table.iloc[background]),
            classes=classes,
            seen=seen,
            bounds=Bounds() if classes else (self.bounds_rule or BoundsRule()).learn(y),
        )
        return self

    def _select(self, encoder: Encoder, rows: Rows) -> Selection:
        if self.selector is None:
            return Selection(pd.DataFrame({"input": encoder.columns, "selected": True}), pd.DataFrame(), False, 0.0)
        selector = rows.fresh(self.selector)

        def select() -> Selection:
            start = time.perf_counter()
            selector.fit(
                rows.X,
                rows.y,
                **({"players": encoder.input_of_column} if has_fit_parameter(selector, "players") else {}),
            )
            chosen = np.bincount(encoder.input_of_column, selector.get_support()) > 0
            details = {
                "input": encoder.columns,
                "selected": chosen | ~chosen.any(),
                **getattr(selector, "details_", {}),
            }
            fell_back = getattr(selector, "fell_back_", not chosen.any())
            curve = pd.DataFrame(getattr(selector, "curve_", {}))
            return Selection(pd.DataFrame(details), curve, fell_back, time.perf_counter() - start)

        return self.cache.remember(self.cache.key(selector, rows, encoder.columns, encoder.input_of_column), select)

    def _tune(self, rows: Rows, unit: float, progress: Callable[[int], object] | None) -> float:
        """Sets `params_` and `trials_`, and gives the seconds that the search takes when nothing is cached."""
        self.params_: dict[str, Any] = {}
        self.trials_ = pd.DataFrame()
        if self.search is None:
            return 0.0
        start, key = time.perf_counter(), self.cache.key(self.model, rows, unit)
        objective = Objective(self.model, rows, rows.splits(), unit)
        self.params_, self.trials_ = self.search.run(objective, self.cache, key, self.n_jobs, progress)
        replayed = self.trials_.cached & ~self.trials_.duplicated(list(self.search.space))
        return time.perf_counter() - start + self.trials_.seconds[replayed].sum() / self.n_jobs

    @property
    def encoder_(self) -> Encoder:
        return self.predictor_.encoder

    @property
    def bounds(self) -> Bounds:
        return self.predictor_.bounds

    @property
    def form_(self) -> Form:
        return self.predictor_.form

    @property
    def output_scale(self) -> str:
        return self.predictor_.output_scale

    def predict(self, X: Any) -> np.ndarray:
        predicted = self.predictor_(self.encoder_.expand(self.encoder_.codes(as_frame(X)), "F"))
        return predicted.argmax(axis=1) if self.predictor_.classes else predicted
