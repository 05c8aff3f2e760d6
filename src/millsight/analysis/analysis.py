"""Everything that a run computes, before any of it is recorded: split, fit, score, calibrate, explain."""

import time
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from millsight.analysis.assessment import assess
from millsight.analysis.experiment import ExperimentResult, analyse_experiment, with_open_ranges
from millsight.analysis.held_out_rules import HeldOutRules, held_out_rules
from millsight.analysis.insight import Insight, explain
from millsight.analysis.plan import Plan
from millsight.analysis.routine import learn_routine
from millsight.analysis.scores import Assessment, ClassAssessment
from millsight.analysis.second_opinion import second_opinion
from millsight.analysis.stability import stability
from millsight.assembly.assembly import Assembly
from millsight.bundle.bundle import Bundle
from millsight.bundle.held_out_errors import HeldOutErrors, class_scores, quantity_scores
from millsight.bundle.practice.practice import Practice, learn_practice
from millsight.bundle.ranges import ranges_of
from millsight.bundle.training_rows import TrainingRows, fingerprints
from millsight.dataset.dataset import Dataset, Roles
from millsight.dataset.roles import examine
from millsight.dataset.spec import Spec
from millsight.evaluation.splits import Folds
from millsight.explain.rules.rule_list import RuleList
from millsight.explain.rules.scores import RuleReport
from millsight.recipe.recipe import Recipe
from millsight.recipe.validation import Validation
from millsight.tables.formats import NOT_READ
from millsight.tables.reading import source_from_frame
from millsight.tables.source import Source
from millsight.uncertainty.domain_learning import learn_domain


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """Everything that training found out.

    Parameters
    ----------
    data : Dataset
        The rows and columns that were used, with the `findings` about them.
    validation : Validation
        The outer splits, each fold's fitted recipe, and the `final` one.
    assessment : QuantityAssessment or ClassAssessment
        The held-out `predictions` and their scores.
    insight : Insight
        The final model's Shapley `values`, with its inputs' `importance`, `interactions` and `bends`.
    stability : DataFrame or None
        How often the folds selected each input. None after holdout validation.
    rules : dict of str to RuleReport
        How each method's rules did on unseen rows.
    metrics : dict of str to float
        The scores, and the sizes and timings of the work.
    bundle : Bundle
        The trained model.
    experiment : ExperimentResult or None
        Of a designed experiment, whose `effects`, `anova` and `residuals` are among the `tables`.

    Attributes
    ----------
    tables : dict of str to DataFrame
        The tables that a run records, by name.

    Examples
    --------
    >>> from millsight.data import nozzle
    >>> from millsight.models import LinearRegressor
    >>> analysis = analyse_table(nozzle.simulate(40), "flow", LinearRegressor())
    >>> len(analysis.tables["predictions"])
    40
    """

    data: Dataset
    validation: Validation
    assessment: Assessment
    insight: Insight
    stability: pd.DataFrame | None
    rules: dict[str, RuleReport]
    metrics: dict[str, float]
    bundle: Bundle
    experiment: ExperimentResult | None = None

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The run's tables by name, less the empty ones."""
        insight = self.insight
        selection = self.validation.final.selection_
        bends = [{"input": name, **(asdict(bend) if bend else {})} for name, bend in insight.bends.items()]
        tables = {
            "predictions": self.assessment.predictions.sort_values("row"),
            "trials": self.validation.tuned.trials_,
            "selection": selection.inputs,
            "selection_curve": selection.curve,
            "stability": self.stability,
            "shap_values": insight.values.reset_index(allow_duplicates=True),
            "shap_inputs": insight.cells.reset_index(allow_duplicates=True),
            "shap_interactions": insight.interactions.rename_axis("input").reset_index(allow_duplicates=True),
            "shap_pairs": insight.pairs,
            "bends": pd.DataFrame(bends),
            "worst_rows": insight.worst,
            "findings": pd.DataFrame([finding.as_record() for finding in self.data.findings]),
        }
        if self.experiment is not None:
            tables["effects"] = self.experiment.tables.effects
            tables["anova"] = self.experiment.tables.anova
            tables["residuals"] = self.experiment.residuals
        for method, report in self.rules.items():
            tables[f"rules_{method}"] = report.table
            tables[f"rules_{method}_by_product"] = report.by_product
        return {name: table for name, table in tables.items() if table is not None and len(table)}


def analyse(source: Source, assembly: Assembly | None, data: Dataset, recipe: Recipe, plan: Plan) -> Analysis:
    """Validate the recipe on the data, explain it, and bundle it with how the source was read and assembled."""
    started = time.perf_counter()
    assessment: Assessment
    experiment = None
    if data.experiment is None:
        validation = plan.validate(recipe, data)
        assessment = assess(data, validation, level=plan.level, costs=plan.costs, spec=plan.spec)
    else:
        validation, assessment, experiment = analyse_experiment(data, recipe, plan)
    metrics = assessment.metrics | _work_metrics(data, validation)
    if plan.shuffled:
        shuffled = assess(data, plan.validate_shuffled(validation.tuned, data), level=None)
        assessment = _with_shuffled_losses(assessment, shuffled)
        metric = data.task.unitless_metric
        metrics[f"shuffled_{metric}"] = shuffled.metrics[f"cv_{metric}"]
    validated = time.perf_counter()

    insight = explain(data, validation, assessment, plan.workers)
    rules = _rules_by_method(data, validation, assessment, plan=plan)
    metrics |= _rule_metrics(rules)
    bundle = _bundle(
        source,
        assembly,
        data,
        validation=validation,
        assessment=assessment,
        insight=insight,
        rules=rules[plan.rules[0]].rules if rules else None,
        spec=plan.spec,
    )
    selection_stability = stability(data, validation) if len(validation.folds) > 1 else None
    metrics["seconds_validate"] = validated - started
    metrics["seconds_explain"] = time.perf_counter() - validated
    return Analysis(
        data=data,
        validation=validation,
        assessment=assessment,
        insight=insight,
        stability=selection_stability,
        rules={method: found.report for method, found in rules.items()},
        metrics=metrics,
        bundle=bundle if experiment is None else with_open_ranges(bundle),
        experiment=experiment,
    )


def analyse_table(table: pd.DataFrame, roles: str | Roles, model: BaseEstimator) -> Analysis:
    """Analyse a table with one model as it is given, and no store. `roles` may be just the target's name."""
    source = source_from_frame(table)
    data = examine(source.table, Roles(roles) if isinstance(roles, str) else roles)
    folds = Folds("kfold" if data.times is None else "forward")
    recipe = Recipe(model, cv=folds, bounds_rule=data.bounds_rule)
    return analyse(source, assembly=None, data=data, recipe=recipe, plan=Plan(folds=folds))


def _work_metrics(data: Dataset, validation: Validation) -> dict[str, float]:
    final = validation.final
    tuned = validation.tuned
    metrics = {
        "rows": len(data.y),
        "inputs_offered": data.X.shape[1],
        "inputs_selected": len(final.encoder_.columns),
        "seconds_select": final.seconds_["select"],
        "seconds_tune": tuned.seconds_["tune"],
        "seconds_fit": final.seconds_["fit"],
        "seconds_fitting": sum(sum(fit.seconds_.values()) for fit in (final, *validation.folds)),
    }
    if len(tuned.trials_):
        metrics["tuning_best"] = float(tuned.trials_.loss.min())
    return metrics


def _with_shuffled_losses(assessment: Assessment, shuffled: Assessment) -> Assessment:
    loss_of_row = shuffled.predictions.set_index("row").loss
    predictions = assessment.predictions.assign(shuffled_loss=assessment.predictions.row.map(loss_of_row))
    return replace(assessment, predictions=predictions)


def _rules_by_method(
    data: Dataset, validation: Validation, assessment: Assessment, *, plan: Plan
) -> dict[str, HeldOutRules]:
    if not isinstance(assessment, ClassAssessment):
        return {}
    seed = plan.folds.seed or 0
    return {
        method: held_out_rules(data, validation, assessment, method=method, seed=seed, workers=plan.workers)
        for method in plan.rules
    }


def _rule_metrics(rules: dict[str, HeldOutRules]) -> dict[str, float]:
    """The first method's are not named after it, since its rules are the ones that are saved."""
    metrics = {}
    for position, (method, found) in enumerate(rules.items()):
        prefix = "rules" if position == 0 else f"rules_{method}"
        for name, value in found.report.metrics.items():
            if np.isfinite(value):
                metrics[f"{prefix}_{name}"] = value
    return metrics


def _practice(source: Source, assembly: Assembly | None, data: Dataset, *, used: list[str]) -> Practice:
    """Of all the inputs on offer, since a part that a selector drops still belongs to its total."""
    offered = list(data.X.columns)
    raw = source.table[assembly.sources(offered, list(source.table.columns)) if assembly else offered]
    categories = data.X.select_dtypes(exclude="number").columns
    if assembly and assembly.key:
        components = raw.drop(columns=assembly.key, errors="ignore")
        practice = learn_practice(components, categories=categories, used=used, batches=assembly.batch_of(source.table))
    else:
        practice = learn_practice(raw.iloc[data.rows], categories=categories, used=used)
    return replace(practice, formats={name: source.formats[name] for name in practice.ranges if name not in used})


def _bundle(
    source: Source,
    assembly: Assembly | None,
    data: Dataset,
    *,
    validation: Validation,
    assessment: Assessment,
    insight: Insight,
    rules: RuleList | None,
    spec: Spec | None,
) -> Bundle:
    predictor = validation.final.predictor_
    encoder = predictor.encoder
    inputs = list(encoder.columns)
    raw_columns = assembly.sources(inputs, list(source.table.columns)) if assembly else inputs
    codes = encoder.codes(data.X)
    scores = _held_out_scores(data, validation, assessment)
    errors = np.full(len(data.y), np.nan)
    errors[validation.rows] = scores[:, -1]
    return Bundle(
        target=data.target,
        formats={name: source.formats[name] for name in raw_columns},
        target_format=source.formats.get(data.target, NOT_READ),
        assembly=assembly,
        predictor=predictor,
        domain=learn_domain(encoder, codes, groups=data.groups, importance=insight.importance[inputs].to_numpy()),
        intervals=assessment.intervals,
        calibration=assessment.calibration,
        classes=data.task.labels,
        rules=rules,
        ranges=ranges_of(source.table[raw_columns]),
        metrics=assessment.metrics,
        trained_on=np.unique(fingerprints(codes, data.y)),
        training_rows=TrainingRows.of(codes, data.y, labels=pd.DataFrame(data.labels), formats=source.formats),
        ignorance=assessment.ignorance,
        practice=_practice(source, assembly, data, used=raw_columns),
        causes=second_opinion(data, validation, assessment.predicted[:, 1]) if len(data.task.labels) == 2 else None,
        spec=spec,
        held_out_errors=HeldOutErrors.of(
            scores, positions=data.rows[validation.rows], inputs=data.X.iloc[validation.rows]
        ),
        routine=learn_routine(data, errors, importance=insight.importance, spec=spec, formats=source.formats),
    )


def _held_out_scores(data: Dataset, validation: Validation, assessment: Assessment) -> np.ndarray:
    rows = validation.rows
    if assessment.intervals is None:
        return class_scores(data.y[rows], assessment.predicted)
    encoder = validation.final.encoder_
    codes = encoder.codes(data.X.iloc[rows])
    difficulty = assessment.intervals.difficulty(codes, encoder.expand(codes), assessment.predicted)
    return quantity_scores((data.y[rows] - assessment.predicted) / difficulty)
