"""Rules for the final model, extracted again in each outer fold to see whether they hold."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator

from millsight.analysis.scores import ClassAssessment
from millsight.dataset.dataset import Dataset
from millsight.explain.rules.extract import extract_rules
from millsight.explain.rules.rule_list import RuleList
from millsight.explain.rules.scores import RuleReport, score_rules
from millsight.preparation.encoder import Encoder
from millsight.recipe.recipe import Recipe
from millsight.recipe.validation import Validation
from millsight.uncertainty.calibration import Calibration


class HeldOutRules(NamedTuple):
    """The final model's rules, and how their likes did on unseen rows."""

    rules: RuleList
    report: RuleReport


@dataclass(frozen=True)
class Decider:
    """A fitted recipe with its calibrated threshold, as a classifier whose decisions the rules should mimic."""

    recipe: Recipe
    calibration: Calibration

    @property
    def encoder_(self) -> Encoder:
        """The recipe's preparation."""
        return self.recipe.encoder_

    @property
    def model_(self) -> BaseEstimator:
        """The recipe's fitted model, for the methods that read its trees."""
        return self.recipe.model_

    @property
    def classes_(self) -> np.ndarray:
        """The classes, as positions."""
        return np.arange(len(self.calibration.offsets))

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """The class that each row is called."""
        log_proba = self.recipe.predictor_(self.encoder_(X))
        return self.calibration.decide(self.calibration.probabilities(log_proba))

    def rules(self, X: pd.DataFrame, *, method: str, defect: int, seed: int) -> RuleList:
        """When it calls a defect, learned around these rows."""
        inputs = X[list(self.encoder_.columns)]
        return extract_rules(self, inputs, method=method, positive=defect, random_state=seed)


def held_out_rules(
    data: Dataset, validation: Validation, assessment: ClassAssessment, *, method: str, seed: int, workers: int
) -> HeldOutRules:
    """Extract the defect's rules by one method, from the final model and from each fold's."""
    defect = assessment.task.defect
    jobs = [(Decider(validation.final, assessment.calibration), data.X)]
    for fold, (train, _) in enumerate(validation.splits):
        decider = Decider(validation.folds[fold], assessment.fold_calibrations[fold])
        jobs.append((decider, data.X.iloc[train]))
    final_rules, *fold_rules = Parallel(workers)(
        delayed(decider.rules)(X, method=method, defect=defect, seed=seed) for decider, X in jobs
    )

    is_flagged = np.zeros(len(data.y), dtype=bool)
    is_flagged[validation.rows] = assessment.decided == defect
    report = score_rules(
        final_rules,
        folds=[(rules, test) for rules, (_, test) in zip(fold_rules, validation.splits, strict=True)],
        X=data.X,
        defect=data.y == defect,
        flagged=is_flagged,
        products=data.products,
    )
    return HeldOutRules(rules=final_rules.relabel(assessment.task.labels), report=report)
