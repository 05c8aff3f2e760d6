"""Whether separate causes tell a defect's risk better than the model alone, judged on the model's own folds."""

from dataclasses import replace

import numpy as np

from millsight.dataset.dataset import Dataset
from millsight.evaluation.metrics import TINY
from millsight.recipe.validation import Validation
from millsight.sampling import sample_rows
from millsight.uncertainty.causes import Causes, learn_causes

MAX_ROWS = 2000  # To learn from.
MAX_FOLDS = 5
MIN_ROWS_PER_CLASS = 15
WEIGHTS = np.linspace(0, 0.9, 10)  # The model always keeps a say.
MIN_GAIN_NATS = 3.0  # Over all the held-out rows.


def second_opinion(data: Dataset, validation: Validation, held_out_risk: np.ndarray) -> Causes | None:
    """None, unless there are several causes and they clearly lower the held-out loss. The data have two classes."""
    is_defect = data.y == 1
    if min(is_defect.sum(), (~is_defect).sum()) < MIN_ROWS_PER_CLASS:
        return None
    rows = sample_rows(len(is_defect), MAX_ROWS)
    matrix = validation.final.encoder_(data.X)
    causes = learn_causes(matrix[rows], is_defect[rows])
    truth = is_defect[validation.rows]
    fits_better = _loss(causes.risk(matrix[validation.rows]), truth) < _loss(held_out_risk, truth)
    if len(causes.offsets) < 2 or not fits_better:
        return None

    risks = []
    for (train, test), fold in list(zip(validation.splits, validation.folds, strict=True))[:MAX_FOLDS]:
        rows = train[sample_rows(len(train), MAX_ROWS)]
        fold_causes = learn_causes(fold.encoder_(data.X.iloc[rows]), is_defect[rows])
        risks.append(fold_causes.risk(fold.encoder_(data.X.iloc[test])))
    risk = np.concatenate(risks)
    tested = slice(len(risk))
    losses = np.array([_loss(w * risk + (1 - w) * held_out_risk[tested], truth[tested]) for w in WEIGHTS])
    if losses.min() > losses[0] - MIN_GAIN_NATS:
        return None
    return replace(causes, weight=float(WEIGHTS[losses.argmin()]))


def _loss(risk: np.ndarray, is_defect: np.ndarray) -> float:
    return float(-np.log(np.where(is_defect, risk, 1 - risk) + TINY).sum())
