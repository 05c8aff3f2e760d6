"""Calibrated probabilities and the decision threshold, learned from out-of-fold scores."""

from dataclasses import dataclass, replace

import numpy as np

from millsight.evaluation.metrics import TINY
from millsight.portable import Portable

PRIOR_VARIANCE = 4  # A weak prior on the parameters, which keeps separable classes from certainty.
MIN_SLOPE = 0.02  # Above zero, so that calibration never changes the order of the rows.


@dataclass(frozen=True, eq=False)
class Calibration(Portable, tag="calibration"):
    """softmax(slope · log_proba + offsets), of a model's raw log-probabilities. For two classes this is Platt's."""

    slope: float
    offsets: np.ndarray
    threshold: float = 0.5  # Of two classes, the second is called from this probability up.

    def probabilities(self, log_proba: np.ndarray) -> np.ndarray:
        """(rows, classes), calibrated."""
        logits = self.slope * log_proba + self.offsets
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def decide(self, proba: np.ndarray) -> np.ndarray:
        """Each row's class, as a position: by the threshold for two classes, and otherwise the likeliest."""
        if proba.shape[1] == 2:
            return (proba[:, 1] >= self.threshold).astype(int)
        return proba.argmax(axis=1)


def calibrate(
    log_proba: np.ndarray, y: np.ndarray, *, costs: tuple[float, float] | None = None, spans: np.ndarray | None = None
) -> Calibration:
    """`costs` are those of a miss and of a false alarm; without them the threshold maximises F1.

    Given each row's span of time, it maximises the spans' mean F1, so that it cannot serve one bad month alone.
    """
    calibration = _fit_scaling(log_proba, y)
    if log_proba.shape[1] > 2:
        return calibration
    if costs:
        return replace(calibration, threshold=cheapest_threshold(costs))
    risk = calibration.probabilities(log_proba)[:, 1]
    threshold = _best_f1_threshold(risk, is_defect=y == 1, spans=np.zeros(len(y)) if spans is None else spans)
    return replace(calibration, threshold=threshold)


def cheapest_threshold(costs: tuple[float, float]) -> float:
    """The probability from which an alarm costs less than a miss, on average."""
    miss, false_alarm = costs
    return false_alarm / (miss + false_alarm)


def _fit_scaling(log_proba: np.ndarray, y: np.ndarray) -> Calibration:
    """The most probable parameters, which are the slope and then the offsets."""
    from scipy.optimize import minimize

    n_classes = log_proba.shape[1]
    one_hot = np.eye(n_classes)[y]
    unchanged = np.r_[1.0, np.zeros(n_classes)]

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        proba = Calibration(slope=parameters[0], offsets=parameters[1:]).probabilities(log_proba)
        log_loss = -np.log(proba[one_hot > 0] + TINY).sum()
        excess = proba - one_hot
        gradient = np.r_[np.sum(excess * log_proba), excess.sum(axis=0)]
        change = parameters - unchanged
        prior_gradient = change / PRIOR_VARIANCE
        return log_loss + prior_gradient @ change / 2, gradient + prior_gradient

    bounds = [(MIN_SLOPE, None)] + [(None, None)] * n_classes
    best = minimize(loss_and_gradient, unchanged, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(slope=float(best[0]), offsets=best[1:])


def _best_f1_threshold(risk: np.ndarray, *, is_defect: np.ndarray, spans: np.ndarray) -> float:
    """Halfway between two rows' risks, where the F1 scores of the spans that have a defect add up to most."""
    negated_risks, rank = np.unique(-risk, return_inverse=True)
    n_ranks = len(negated_risks)
    total = np.zeros(n_ranks)
    for span in np.unique(spans[is_defect]):
        in_span = spans == span
        caught = np.bincount(rank[in_span & is_defect], minlength=n_ranks).cumsum()
        alarms = np.bincount(rank[in_span], minlength=n_ranks).cumsum()
        total += caught / (alarms + caught[-1])  # Half of F1.
    falling_risks = -negated_risks
    thresholds = np.r_[(falling_risks[:-1] + falling_risks[1:]) / 2, 0.0]
    return float(thresholds[total.argmax()])
