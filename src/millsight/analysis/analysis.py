"""Everything that a run computes, before any of it is recorded: split, fit, score, calibrate, explain."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.analysis.assessment import Assessment, assess
from millsight.analysis.held_out_rules import held_out_rules
from millsight.analysis.insight import Insight, explain
from millsight.analysis.plan import Plan
from millsight.analysis.stability import stability
from millsight.assembly.assembly import Assembly
from millsight.bundle.bundle import Bundle, ranges_of
from millsight.bundle.predictor import Predictor
from millsight.bundle.training_rows import TrainingRows, fingerprints
from millsight.dataset.dataset import Dataset
from millsight.explain.rules.rule_list import RuleList
from millsight.explain.rules.scores import RuleReport
from millsight.recipe.recipe import Recipe
from millsight.recipe.validation import Validation
from millsight.tables.reading import Source
from millsight.uncertainty.domain import learn_domain


@dataclass(frozen=True)
class Analysis:
    data: Dataset
    validation: Validation
    assessment: Assessment
    insight: Insight
    stability: pd.DataFrame | None  # None after holdout validation.
    rules: dict[str, RuleReport]  # By method.
    metrics: dict[str, float]
    bundle: Bundle

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The run's tables by name, less the empty ones."""
        insight, selection = self.insight, self.validation.final.selection_
        bends = [{"input": name, **(vars(bend) if bend else {})} for name, bend in insight.bends.items()]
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
        for method, report in self.rules.items():
            tables |= {f"rules_{method}": report.table, f"rules_{method}_by_product": report.by_product}
        return {name: table for name, table in tables.items() if table is not None and len(table)}


def analyse(source: Source, assembly: Assembly | None, data: Dataset, recipe: Recipe, plan: Plan) -> Analysis:
    start = time.perf_counter()
    validation = plan.validate(recipe, data)
    assessment = assess(data, validation, plan.level, plan.costs)
    metrics = assessment.metrics | _costs(data, validation)
    if plan.shuffled:
        loose = plan.validate_shuffled(validation.tuned, data)
        shuffled = assess(data, loose, level=None)
        claimed = shuffled.metrics
        losses = shuffled.predictions.set_index("row").loss
        assessment.predictions["shuffled_loss"] = assessment.predictions.row.map(losses)
        metrics |= {f"shuffled_{name}": claimed[f"cv_{name}"] for name in ("r2", "roc_auc") if f"cv_{name}" in claimed}
    validated = time.perf_counter()
    insight = explain(data, validation, assessment, plan.workers)
    seed = plan.folds.seed or 0
    rules = {method: held_out_rules(data, validation, assessment, method, seed, plan.workers) for method in plan.rules}
    for method, (_, report) in rules.items():
        prefix = "rules" if method == plan.rules[0] else f"rules_{method}"
        metrics |= {f"{prefix}_{name}": value for name, value in report.metrics.items() if np.isfinite(value)}
    saved_rules = rules[plan.rules[0]][0] if rules else None
    bundle = _bundle(
        source,
        assembly,
        data,
        predictor=validation.final.predictor_,
        assessment=assessment,
        insight=insight,
        rules=saved_rules,
    )
    steadiness = stability(data, validation) if len(validation.folds) > 1 else None
    metrics |= {"seconds_validate": validated - start, "seconds_explain": time.perf_counter() - validated}
    reports = {method: report for method, (_, report) in rules.items()}
    return Analysis(data, validation, assessment, insight, steadiness, reports, metrics, bundle)


def _costs(data: Dataset, validation: Validation) -> dict[str, float]:
    final, tuned = validation.final, validation.tuned
    metrics = {
        "rows": len(data.y),
        "inputs_offered": data.X.shape[1],
        "inputs_selected": len(final.encoder_.columns),
        "seconds_select": final.seconds_["select"],
        "seconds_tune": tuned.seconds_["tune"],
        "seconds_fit": final.seconds_["fit"],
        "seconds_fitting": sum(sum(fit.seconds_.values()) for fit in (final, *validation.folds)),
    }
    return metrics | ({"tuning_best": float(tuned.trials_.loss.min())} if len(tuned.trials_) else {})


def _bundle(
    source: Source,
    assembly: Assembly | None,
    data: Dataset,
    *,
    predictor: Predictor,
    assessment: Assessment,
    insight: Insight,
    rules: RuleList | None,
) -> Bundle:
    encoder = predictor.encoder
    inputs = list(encoder.columns)
    needed = assembly.sources(inputs, list(source.table.columns)) if assembly else inputs
    codes = encoder.codes(data.X)
    return Bundle(
        target=data.target,
        formats={name: source.formats[name] for name in needed},
        target_format=source.formats.get(data.target, {}),
        assembly=assembly,
        predictor=predictor,
        domain=learn_domain(encoder, codes, data.groups, insight.importance[inputs].to_numpy()),
        intervals=assessment.intervals,
        calibration=assessment.calibration,
        classes=data.task.labels,
        rules=rules,
        ranges=ranges_of(source.table[needed]),
        metrics=assessment.metrics,
        trained_on=np.unique(fingerprints(codes, data.y)),
        training_rows=TrainingRows.of(codes, data.y, pd.DataFrame(data.labels), source.formats),
        ignorance=assessment.ignorance,
    )
