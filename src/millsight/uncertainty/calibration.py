"""Calibrated probabilities and the decision threshold, learned from out-of-fold scores."""

from dataclasses import dataclass, replace

import numpy as np

from millsight.portable import Portable


@dataclass(frozen=True, eq=False)
class Calibration(Portable, tag="calibration"):
    """softmax(slope · evidence + offsets), where evidence is a log-probability for each class: Platt's, for two."""

    slope: float
    offsets: np.ndarray
    threshold: float = 0.5  # Of two classes, the second is called from this probability up.

    def probabilities(self, evidence: np.ndarray) -> np.ndarray:
        logits = self.slope * evidence + self.offsets
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def decide(self, shares: np.ndarray) -> np.ndarray:
        return (shares[:, 1] >= self.threshold).astype(int) if shares.shape[1] == 2 else shares.argmax(axis=1)


def calibrate(
    evidence: np.ndarray, y: np.ndarray, costs: tuple[float, float] | None = None, spans: np.ndarray | None = None
) -> Calibration:
    """`costs` are those of a miss and of a false alarm; without them the threshold maximises F1.

    Given each row's span of time, it maximises the spans' mean F1, so that it cannot serve one bad month alone.
    """
    from scipy.optimize import minimize

    Y = np.eye(evidence.shape[1])[y]

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        shares = Calibration(parameters[0], parameters[1:]).probabilities(evidence)
        pull = (parameters - start) / 4  # A weak prior, which keeps separable classes from certainty.
        gradient = np.r_[np.sum((shares - Y) * evidence), (shares - Y).sum(axis=0)]
        return -np.log(shares[Y > 0] + 1e-300).sum() + pull @ (parameters - start) / 2, gradient + pull

    start = np.r_[1.0, np.zeros(Y.shape[1])]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(0.02, None)] + [(None, None)] * Y.shape[1]).x
    calibration = Calibration(float(best[0]), best[1:])
    if evidence.shape[1] > 2:
        return calibration
    if costs:
        return replace(calibration, threshold=costs[1] / sum(costs))
    negated, level = np.unique(-calibration.probabilities(evidence)[:, 1], return_inverse=True)
    spans, f1 = np.zeros(len(y)) if spans is None else spans, np.zeros(len(negated))
    for own in np.unique(spans[y == 1])[:, None] == spans:
        caught, alarms = (np.bincount(level, counted, len(f1)).cumsum() for counted in (own & (y == 1), own))
        f1 += caught / (alarms + caught[-1])
    cuts = np.r_[-(negated[:-1] + negated[1:]) / 2, 0.0]
    return replace(calibration, threshold=float(cuts[f1.argmax()]))
