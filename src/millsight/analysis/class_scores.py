"""Calibrate and score classes on the outer folds. Each fold is scored by a calibration that did not learn from it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from millsight.analysis.scores import ClassAssessment, calibration_parts, calibration_splits, named_metrics
from millsight.dataset.dataset import Dataset
from millsight.dataset.task import Classification
from millsight.evaluation.baseline import baseline_predictions
from millsight.evaluation.metrics import class_metrics, standard_errors
from millsight.recipe.validation import Validation
from millsight.uncertainty.calibration import Calibration, calibrate, cheapest_threshold

SHARE_FLOOR = 1e-6  # Gives a logarithm to the share of a class that a fold's training rows lack.


class _Calibrated(NamedTuple):
    proba: np.ndarray
    decided: np.ndarray
    calibrations: tuple[Calibration, ...]


def score_classes(
    data: Dataset, validation: Validation, *, task: Classification, costs: tuple[float, float] | None
) -> ClassAssessment:
    """`costs` are those of a miss and of a false alarm."""
    y = data.y[validation.rows]
    calibrator = _Calibrator(data=data, validation=validation, costs=costs)
    model = calibrator.cross_calibrate(validation.predicted)
    # The baseline is calibrated too. Else a model could win merely by having been told that the defect rate drifts.
    baseline = calibrator.cross_calibrate(np.log(calibrator.class_shares + SHARE_FLOOR))
    calibration = calibrator.final(validation.predicted)

    def model_metrics(rows: np.ndarray) -> dict[str, float]:
        return class_metrics(y[rows], model.proba[rows], decided=model.decided[rows], folds=validation.fold[rows])

    metrics = named_metrics(
        model=class_metrics(y, model.proba, decided=model.decided, folds=validation.fold),
        errors=standard_errors(model_metrics, data.groups[validation.rows]),
        baseline=class_metrics(y, baseline.proba, decided=baseline.decided, folds=validation.fold),
    )
    if task.is_binary:
        metrics["threshold"] = calibration.threshold
    calls = {"actual": task.decode(y), "prediction": task.decode(model.decided)}
    return ClassAssessment(
        metrics=metrics,
        predictions=pd.DataFrame(calls | task.probability_columns(model.proba)),
        predicted=model.proba,
        baseline=baseline.proba,
        task=task,
        decided=model.decided,
        calibration=calibration,
        fold_calibrations=model.calibrations,
    )


@dataclass(frozen=True, kw_only=True)
class _Calibrator:
    """Calibrates log-probabilities of the held-out rows, which are in the order of `Validation.rows`."""

    data: Dataset
    validation: Validation
    costs: tuple[float, float] | None

    @cached_property
    def class_shares(self) -> np.ndarray:
        """For each held-out row, each class's share of the training rows like it."""
        return baseline_predictions(self.data, self.validation.splits)

    def cross_calibrate(self, log_proba: np.ndarray) -> _Calibrated:
        """Calibrate each part of the rows on the others."""
        parts = calibration_parts(self.validation, self.data.groups[self.validation.rows])
        proba = np.empty_like(log_proba)
        decided = np.empty_like(self._y)
        calibrations = []
        for scored, learned_from in calibration_splits(self.validation, parts):
            if len(np.unique(self._y[learned_from])) > 1:
                calibration = self._learn(log_proba, learned_from, log_prior=self._log_priors[scored][0])
            else:
                calibration = self._unlearned(scored)
            proba[scored] = calibration.probabilities(log_proba[scored])
            decided[scored] = calibration.decide(proba[scored])
            calibrations.append(calibration)
        return _Calibrated(proba=proba, decided=decided, calibrations=tuple(calibrations))

    def final(self, log_proba: np.ndarray) -> Calibration:
        """The calibration of the model that is fitted on all rows."""
        return self._learn(log_proba, slice(None), log_prior=self._log_prior(self.data.y))

    def _learn(self, log_proba: np.ndarray, rows: np.ndarray | slice, *, log_prior: np.ndarray) -> Calibration:
        """From these rows, for a model whose training rows had that prior."""
        if self.validation.kind != "forward":
            return calibrate(log_proba[rows], self._y[rows], costs=self.costs)
        # In time, each fold's model starts from the defect rate so far. What it adds to that is calibrated.
        log_ratios = log_proba - self._log_priors
        calibration = calibrate(log_ratios[rows], self._y[rows], costs=self.costs, spans=self.validation.fold[rows])
        return replace(calibration, offsets=calibration.offsets - calibration.slope * log_prior)

    def _unlearned(self, scored: np.ndarray) -> Calibration:
        """With nothing to learn from, call a defect by the costs, or else wherever it is likelier than usual."""
        usual_risk = float(self.class_shares[scored, -1].mean())
        threshold = cheapest_threshold(self.costs) if self.costs else usual_risk
        return Calibration(slope=1.0, offsets=np.zeros(self.data.task.n_classes), threshold=threshold)

    def _log_prior(self, y: np.ndarray) -> np.ndarray:
        return np.log(1 + np.bincount(y, minlength=self.data.task.n_classes))

    @cached_property
    def _log_priors(self) -> np.ndarray:
        """For each held-out row, that of its fold's training rows."""
        by_fold = np.array([self._log_prior(self.data.y[train]) for train, _ in self.validation.splits])
        return by_fold[self.validation.fold]

    @cached_property
    def _y(self) -> np.ndarray:
        return self.data.y[self.validation.rows]
