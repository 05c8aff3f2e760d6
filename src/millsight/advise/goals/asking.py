"""Turn the user's limits, level and class into a model's goal."""

import numpy as np
from scipy.special import logit

from millsight.advise.controls import MAX_LISTED_LEVELS
from millsight.advise.goals.classes import ClassGoal
from millsight.advise.goals.goal import Goal
from millsight.advise.goals.quantity import QuantityGoal
from millsight.bundle.bundle import Bundle
from millsight.dataset.spec import Spec, spec_of
from millsight.dataset.task import Classification, Label
from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.names import fitting
from millsight.preparation.encoder import text_of
from millsight.uncertainty.intervals import check_level
from millsight.wording import listing

LIMIT_MARGIN = 1e-9  # A limit on a risk stays farther from 0 and 1 than a prediction, which can thus pass any limit.


def goal_of(
    bundle: Bundle,
    low: float | str | None = None,
    high: float | str | None = None,
    level: float | None = None,
    label: Label | None = None,
) -> Goal:
    """A limit that is left out is the saved specification's.

    For classes, `high` is the highest risk accepted, and `label` the class that passes.
    """
    name = repr(bundle.target)
    check_level(level)
    least, most = (spec_of(bundle.target, low, high, saved=bundle.spec) or Spec()).ends
    if isinstance(bundle.task, Classification):
        return _class_goal(bundle, bundle.task, limits=(least, most), label=label, level=level)
    if label is not None:
        raise UserError(f"{name} is a quantity, which has no class {label!r}. Give limits instead.")
    return QuantityGoal(bundle=bundle, low=least, high=most, level=level)


def _class_goal(
    bundle: Bundle, task: Classification, *, limits: tuple[float, float], label: Label | None, level: float | None
) -> ClassGoal:
    assert bundle.calibration is not None
    wanted = _wanted_class(bundle.target, task, label)
    least, most = limits
    has_maximum = most < np.inf
    if least > -np.inf or (has_maximum and not 0 < most < 1):
        raise UserError(
            f"{bundle.target!r} has classes, so its only limit is a maximum: the highest probability of failing that "
            "you accept, between 0 and 1. Without one, the model's own threshold applies."
        )

    if has_maximum:
        risk = most
    elif not task.is_binary:
        risk = 0.5
    elif wanted == 0:
        risk = bundle.calibration.threshold
    else:  # The threshold is on the second class, which here is the one that passes.
        risk = 1 - bundle.calibration.threshold
    log_odds = logit(np.clip(risk, LIMIT_MARGIN, 1 - LIMIT_MARGIN))
    return ClassGoal(
        bundle=bundle, high=float(log_odds), wanted=task.labels[wanted], level=level, is_stated=has_maximum
    )


def _wanted_class(target: str, task: Classification, label: Label | None) -> int:
    """Its position. Of two classes, the default is the one that is not the defect."""
    if label is None and task.is_binary:
        return 0
    texts = [text_of(known) for known in task.labels]
    matches = [] if label is None else fitting(text_of(label), texts)
    if len(matches) != 1:
        raise UserError(
            f"Name the class of {target!r} that is wanted: one of {listing(texts, most=MAX_LISTED_LEVELS)}.",
            [Remedy("To name it", "--class", placeholder="LABEL")],
        )
    return texts.index(matches[0])
