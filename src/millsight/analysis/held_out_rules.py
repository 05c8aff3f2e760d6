"""Rules for the final model, extracted again in each outer fold to see whether they hold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from millsight.analysis.assessment import Assessment
from millsight.dataset.dataset import Dataset
from millsight.explain.rules.extract import extract_rules
from millsight.explain.rules.rule_list import RuleList
from millsight.explain.rules.scores import RuleReport, score_rules
from millsight.recipe.recipe import Recipe
from millsight.recipe.validation import Validation
from millsight.uncertainty.calibration import Calibration


@dataclass(frozen=True)
class Decider:
    """A fitted recipe with its calibrated threshold: the decisions that the rules should mimic."""

    recipe: Recipe
    calibration: Calibration

    def __getattr__(self, name: str) -> Any:
        if name not in ("encoder_", "model_"):
            raise AttributeError(name)
        return getattr(self.recipe, name)

    @property
    def classes_(self) -> np.ndarray:
        return np.arange(self.recipe.predictor_.classes)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.calibration.decide(self.calibration.probabilities(self.recipe.predictor_(self.encoder_(X))))

    def rules(self, X: pd.DataFrame, method: str, defect: int, seed: int) -> RuleList:
        return extract_rules(self, X[list(self.encoder_.columns)], method=method, positive=defect, random_state=seed)


def held_out_rules(
    data: Dataset, validation: Validation, assessment: Assessment, method: str, seed: int, workers: int
) -> tuple[RuleList, RuleReport]:
    assert assessment.calibration and assessment.decided is not None
    defect = data.task.defect
    assert defect is not None
    jobs = [(Decider(validation.final, assessment.calibration), data.X)]
    for fit, calibration, (train, _) in zip(
        validation.folds, assessment.fold_calibrations, validation.splits, strict=False
    ):
        jobs.append((Decider(fit, calibration), data.X.iloc[train]))
    final, *lists = Parallel(workers)(delayed(decider.rules)(X, method, defect, seed) for decider, X in jobs)
    flagged = np.zeros(len(data.y), dtype=bool)
    flagged[validation.rows] = assessment.decided == defect
    folds = [(rules, test) for rules, (_, test) in zip(lists, validation.splits, strict=True)]
    return final.relabel(data.task.labels), score_rules(final, folds, data.X, data.y == defect, flagged, data.products)
