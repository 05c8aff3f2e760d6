"""Analyse a designed experiment: fit it, and score it by leaving out each run and choosing the terms again."""

import time
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from sklearn.base import clone

from millsight.analysis.assessment import with_rows_and_losses
from millsight.analysis.plan import Plan
from millsight.analysis.scores import QuantityAssessment, named_metrics
from millsight.bundle.bundle import Bundle
from millsight.bundle.ignorance import learn_ignorance
from millsight.bundle.predictor import Predictor
from millsight.bundle.ranges import NumberRange
from millsight.dataset.bounds import Bounds
from millsight.dataset.dataset import Dataset
from millsight.doe.choosing import Choice, Chooser
from millsight.doe.layout import Layout
from millsight.doe.least_squares import Fit
from millsight.doe.overall import ALPHA, OverallTest
from millsight.doe.tables import Tables, tabulate
from millsight.evaluation.metrics import regression_metrics, standard_errors, touches_zero
from millsight.evaluation.significance import overlap
from millsight.evaluation.splits import EACH_RUN
from millsight.explain.shapley.dispatch import MAX_BACKGROUND_ROWS
from millsight.forms.polynomial import polynomial_form
from millsight.recipe.recipe import Recipe
from millsight.recipe.selection import select_all
from millsight.recipe.validation import Validation
from millsight.sampling import sample_rows
from millsight.uncertainty.domain import Domain
from millsight.uncertainty.intervals import Forecast, Intervals
from millsight.uncertainty.leverage import Leverage

T_SCORES = 1999  # So many quantiles stand for Student's t, and hold the usual levels exactly.
FREEDOM_PER_ADDED_TERM = 0.8  # What picking a term for its size costs, beyond fitting it.
GAP_MARGIN = 1.2  # The widest gap between the runs is only sampled.
MAX_GAP_RUNS = 64


@dataclass(frozen=True, kw_only=True)
class ExperimentResult:
    """What only a designed experiment has."""

    chooser: Chooser
    choice: Choice
    tables: Tables
    run_rows: np.ndarray  # Each run's first row in the table, from 1.
    block_deviation: float  # The spread between blocks, which a new run's interval allows for.

    @property
    def residuals(self) -> pd.DataFrame:
        """The saved model's, a row for each run, in the table's order."""
        fit = self.choice.fit
        spreads = np.sqrt(fit.variance * np.maximum(1 - fit.leverages, np.finfo(float).eps))
        columns = {"actual": fit.y, "fitted": fit.y - fit.residuals, "residual": fit.residuals}
        return pd.DataFrame({"row": self.run_rows, **columns, "standardised": fit.residuals / spreads})


class Runs:
    """An experiment's rows as runs, whose result is the mean of their rows."""

    def __init__(self, data: Dataset) -> None:
        experiment = data.experiment
        assert experiment is not None
        self.data = data
        self.of_row = experiment.runs
        self.first_rows = np.unique(experiment.runs, return_index=True)[1]
        self.sizes = np.bincount(experiment.runs)
        self.y = np.bincount(experiment.runs, data.y) / self.sizes
        blocks = None if experiment.blocks is None else experiment.blocks[self.first_rows]
        self.layout = Layout(data.X.iloc[self.first_rows], blocks=blocks, parts=experiment.parts)
        self.chooser = Chooser(self.layout)

    def intervals(self, choice: Choice, level: float, kept: np.ndarray, *, in_a_new_block: bool) -> Intervals:
        """Student's, for one new row, from the `kept` runs. They come from the model before any term was dropped."""
        fit = choice.reference
        freedom = max(fit.freedom - FREEDOM_PER_ADDED_TERM * choice.n_added, 1)
        variance = fit.error_squares / freedom
        added = self._variance_within_runs(kept) + (block_variance(fit) if in_a_new_block else 0.0)
        shares = np.arange(1, T_SCORES + 1) / (T_SCORES + 1)
        leverage = Leverage(
            basis=self.layout.basis(fit.terms),
            covariance=fit.covariance[fit.term_slots, fit.term_slots],
            run_variance=1 + self.chooser.hidden_variance + added / variance,
        )
        return Intervals(level=level, scores=np.sqrt(variance) * stdtrit(freedom, (1 + shares) / 2), leverage=leverage)

    def _variance_within_runs(self, kept: np.ndarray) -> float:
        """How much more one row varies than a run's mean does."""
        squares = np.bincount(self.of_row, np.square(self.data.y - self.y[self.of_row]))[kept]
        sizes = self.sizes[kept]
        return float(squares.sum() / max(np.sum(sizes - 1), 1) * np.mean(1 - 1 / sizes))


def block_variance(fit: Fit) -> float:
    """How much a new block would differ from the average of those that were run, erring high where blocks are few."""
    n_blocks = fit.block_slots.stop + 1
    if n_blocks == 1:
        return 0.0
    mean_square = fit.squares(fit.block_slots) / (n_blocks - 1)
    return mean_square * (n_blocks + 1) / len(fit.y) * n_blocks / (n_blocks - 1)


def analyse_experiment(
    data: Dataset, recipe: Recipe, plan: Plan
) -> tuple[Validation, QuantityAssessment, ExperimentResult]:
    """The coding of the factors comes from the whole plan, and all that depends on results from a fold's own runs."""
    started = time.perf_counter()
    runs = Runs(data)
    every_run = np.arange(len(runs.y))
    choice = runs.chooser.choose(runs.y)
    final = _as_recipe(recipe, runs, choice.fit, every_run)
    final.seconds_["fit"] = time.perf_counter() - started

    folds = []
    held_out = []
    for run in every_run.tolist():
        kept = np.delete(every_run, run)
        fold_choice = runs.chooser.choose(runs.y, kept)
        folds.append(_as_recipe(recipe, runs, fold_choice.fit, kept))
        held_out.append(_held_out(runs, fold_choice, run=run, bounds=folds[-1].bounds, plan=plan))
    splits = [(np.flatnonzero(runs.of_row != run), np.flatnonzero(runs.of_row == run)) for run in every_run]
    table = pd.DataFrame(held_out).iloc[np.repeat(every_run, runs.sizes)].reset_index(drop=True)
    predicted = table.prediction.to_numpy()
    validation = Validation(kind=EACH_RUN, splits=splits, folds=folds, predicted=predicted, final=final, tuned=final)
    table.insert(0, "actual", data.y[validation.rows])

    result = ExperimentResult(
        chooser=runs.chooser,
        choice=choice,
        tables=tabulate(runs.chooser, choice, runs.y),
        run_rows=data.rows[runs.first_rows] + 1,
        block_deviation=np.sqrt(block_variance(choice.reference)),
    )
    codes = runs.layout.encoder.codes(data.X)
    assessment = QuantityAssessment(
        metrics=_scores(runs, table, validation.rows) | _tests(runs, result.tables),
        predictions=table,
        predicted=predicted,
        baseline=table.baseline.to_numpy(),
        intervals=runs.intervals(choice, plan.level, every_run, in_a_new_block=True),
        ignorance=learn_ignorance(final.predictor_, codes, needed=np.ones(codes.shape[1], dtype=bool)),
    )
    return validation, replace(assessment, predictions=with_rows_and_losses(data, validation, assessment)), result


def with_open_ranges(bundle: Bundle) -> Bundle:
    """Advice may use any setting between a factor's levels, in any combination: that is what the plan was for.

    A factor that was only ever off or on stays so, and levels coded about zero are no sign of whole numbers.
    """
    assert bundle.practice is not None
    switches = {name: own for name, own in bundle.practice.pieces.items() if len(own) == 2 and not own[0].any()}
    coded = {
        name: NumberRange(low=seen["low"], high=seen["high"], whole=False)
        for name, seen in bundle.ranges.items()
        if "low" in seen and seen["low"] == -seen["high"]
    }
    practice = replace(bundle.practice, pieces=switches, links=())
    return replace(bundle, ranges=bundle.ranges | coded, practice=practice, domain=_with_gaps_filled(bundle))


def _with_gaps_filled(bundle: Bundle) -> Domain:
    """The middle of a factorial is far from every run, yet it is where the fit is surest."""
    domain = bundle.domain
    neighbours = domain.region.neighbours
    encoder = bundle.encoder_
    is_number = ~encoder.categorical[encoder.input_of_column]
    runs = neighbours.rows[:MAX_GAP_RUNS]
    midpoints = (runs[:, None] + runs) / 2
    middle = np.broadcast_to(neighbours.rows.mean(axis=0), runs[:, None].shape)
    between = np.where(is_number, np.hstack([midpoints, middle]), runs[:, None])
    widest = float(neighbours.distances(np.concatenate(between)).max())
    return replace(domain, limits=domain.limits._replace(distance=max(domain.limits.distance, GAP_MARGIN * widest)))


def _as_recipe(recipe: Recipe, runs: Runs, fit: Fit, kept: np.ndarray) -> Recipe:
    """The fit as the fitted recipe that explaining and saving start from."""
    layout = runs.layout
    encoder = layout.encoder
    fitted = clone(recipe)
    fitted.selection_ = select_all(encoder)
    fitted.params_ = {}
    fitted.trials_ = pd.DataFrame()
    fitted.model_ = fit
    fitted.level_ = 0.0
    fitted.seconds_ = {"select": 0.0, "tune": 0.0, "fit": 0.0}
    fitted.predictor_ = Predictor(
        encoder=encoder,
        form=polynomial_form(layout.basis(fit.terms), fit.coefficients[fit.term_slots]),
        output_scale="prediction",
        background=encoder.codes(layout.table)[sample_rows(len(runs.y), MAX_BACKGROUND_ROWS)],
        n_classes=0,
        seen_classes=np.zeros(0, dtype=int),
        bounds=runs.data.bounds_rule.learn(runs.data.y[np.isin(runs.of_row, kept)]),
    )
    return fitted


def _held_out(runs: Runs, choice: Choice, *, run: int, bounds: Bounds, plan: Plan) -> dict[str, float]:
    """The prediction, the baseline and the interval of one run. Both the model and the baseline know its block."""
    layout = runs.layout
    kept = np.delete(np.arange(len(runs.y)), run)
    prediction = bounds.clip(choice.fit.predict(np.array([run])))
    intervals = runs.intervals(choice, plan.level, kept, in_a_new_block=False)
    matrix = layout.matrix[[run]]
    difficulty = intervals.difficulty(matrix, matrix, prediction)
    forecast = Forecast(prediction=prediction, intervals=intervals, difficulty=difficulty, bounds=bounds)
    lower, upper = forecast.interval()
    neighbours = kept[layout.blocks[kept] == layout.blocks[run]]
    baseline = runs.y[neighbours if len(neighbours) else kept].mean()
    row = {"prediction": prediction[0], "baseline": baseline, "lower": lower[0], "upper": upper[0]}
    if plan.spec is not None:
        row["probability_in_spec"] = forecast.probability_within(*plan.spec.ends)[0]
    return row


def _scores(runs: Runs, table: pd.DataFrame, rows: np.ndarray) -> dict[str, float]:
    """R² is of the variation within blocks, since the factors earn nothing by the differences between them."""
    y = table.actual.to_numpy()
    block_means = table.actual.groupby(runs.layout.blocks[runs.of_row[rows]]).transform("mean").to_numpy()

    def scored(predicted: pd.Series, chosen: np.ndarray | slice = slice(None)) -> dict[str, float]:
        values = predicted.to_numpy()[chosen]
        within = regression_metrics(y[chosen] - block_means[chosen], values - block_means[chosen])
        return regression_metrics(y[chosen], values) | {"r2": within["r2"]}

    metrics = named_metrics(
        model=scored(table.prediction),
        errors=standard_errors(lambda chosen: scored(table.prediction, chosen), runs.of_row[rows]),
        baseline=scored(table.baseline),
    )
    if touches_zero(y):
        metrics = {name: value for name, value in metrics.items() if "mape" not in name}
    return metrics | {
        "cv_coverage": float(table.actual.between(table.lower, table.upper).mean()),
        "cv_interval_width": float((table.upper - table.lower).mean()),
        "fold_overlap": overlap(len(y), len(y) - runs.sizes.mean()),
    }


def _tests(runs: Runs, tables: Tables) -> dict[str, float]:
    """PRESS is left out where its terms were chosen with all the runs in view."""
    p = OverallTest(runs.layout).p(runs.y)
    figures = {"lack_of_fit_p": tables.lack_of_fit_p, "press": np.nan if tables.is_chosen else tables.fit.press}
    known = {name: value for name, value in figures.items() if np.isfinite(value)}
    return {"beats_baseline": float(p < ALPHA), "baseline_p": p, "runs": len(runs.y), **known}
