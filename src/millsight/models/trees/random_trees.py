"""The blend's tree ensembles: trees with random cuts, averaged into a forest or boosted.

Random cuts make an ensemble nearly smooth, which suits small tables.
"""

from dataclasses import replace

import numpy as np

from millsight.forms import Form
from millsight.forms.trees import LEAF
from millsight.models.blend.sample import LOG_ODDS_PER_UNIT, Sample
from millsight.models.trees.random_cuts import MAX_SPLIT_ROWS, TreeGrower

# A leaf's value is its rows' summed residuals over their summed curvatures plus a penalty, which counts in rows.
FOREST_TREES = 80
FOREST_DEPTH = 12
FOREST_SPLIT_SHARE = 0.8
FOREST_MAX_LEAVES = 200  # About; it sets the size of a leaf in a large table.
FOREST_PENALTY = 1e-6

BOOSTING_STAGES = (50, 100, 200, 400)  # The folds choose among these numbers of trees.
BOOSTING_SPLIT_SHARE = 0.5
BOOSTING_RATE = 0.06
BOOSTING_DEPTHS = (3, 7)  # The least and the most.
BOOSTING_LOG2_LEAF_ROWS = 4.5  # Between those depths, a leaf has about 2 ** 4.5 rows or more.
QUANTITY_PENALTY = 3.0
CLASS_PENALTY = 1.0

RANKING_TREES = 100
RANKING_DEPTH = 3
MAX_RANKING_ROWS = 2000


def learn_forest(sample: Sample) -> list[Form]:
    """Extra trees: the mean of deep trees, each fitted to the target itself."""
    min_leaf_rows = max(1, min(len(sample.y), MAX_SPLIT_ROWS) // FOREST_MAX_LEAVES)
    grower = TreeGrower(sample, split_share=FOREST_SPLIT_SHARE, max_depth=FOREST_DEPTH, min_leaf_rows=min_leaf_rows)
    targets = np.ascontiguousarray(sample.Y.T)
    curvatures = np.ones(targets.shape)
    for _ in range(FOREST_TREES):
        grower.add(targets, curvatures, penalty=FOREST_PENALTY, rate=1 / FOREST_TREES)
    return [grower.form(FOREST_TREES)]


def learn_boosting(sample: Sample) -> list[Form]:
    """Newton boosting on squared error or log loss. One form for each of `BOOSTING_STAGES`."""
    depth = int(np.clip(np.log2(len(sample.y)) - BOOSTING_LOG2_LEAF_ROWS, *BOOSTING_DEPTHS))
    grower = TreeGrower(sample, split_share=BOOSTING_SPLIT_SHARE, max_depth=depth, min_leaf_rows=1)
    targets = np.ascontiguousarray(sample.Y.T)
    if sample.prior is None:
        _boost_squared_error(grower, targets)
        return [grower.form(n_trees) for n_trees in BOOSTING_STAGES]
    _boost_log_loss(grower, is_member=targets > 0, prior=sample.prior)
    in_log_odds = [grower.form(n_trees) for n_trees in BOOSTING_STAGES]
    return [replace(form, value=form.value / LOG_ODDS_PER_UNIT) for form in in_log_odds]


def _boost_squared_error(grower: TreeGrower, targets: np.ndarray) -> None:
    scores = np.zeros_like(targets)
    curvatures = np.ones_like(targets)
    for _ in range(BOOSTING_STAGES[-1]):
        scores += grower.add(targets - scores, curvatures, penalty=QUANTITY_PENALTY, rate=BOOSTING_RATE)


def _boost_log_loss(grower: TreeGrower, is_member: np.ndarray, prior: np.ndarray) -> None:
    scores = np.zeros(is_member.shape)
    unscored_odds = 1 if len(prior) == 1 else 0  # Of two classes, the first has no score of its own.
    for _ in range(BOOSTING_STAGES[-1]):
        odds = np.exp(scores + prior[:, None])
        proba = odds / (odds.sum(axis=0) + unscored_odds)
        scores += grower.add(is_member - proba, proba * (1 - proba), penalty=CLASS_PENALTY, rate=BOOSTING_RATE)


def rank_columns(sample: Sample) -> np.ndarray:
    """The most useful columns first, by the gains of a short boosting that tries half of them at every cut."""
    n_columns = sample.X.shape[1]
    drawn = sample.take(sample.draw(MAX_RANKING_ROWS))
    grower = TreeGrower(
        drawn, split_share=BOOSTING_SPLIT_SHARE, max_depth=RANKING_DEPTH, min_leaf_rows=2, min_tries=n_columns // 2
    )
    residuals = drawn.Y.T.copy()
    curvatures = np.ones_like(residuals)
    gains = np.zeros(n_columns)
    for _ in range(RANKING_TREES):
        step = grower.add(residuals, curvatures, penalty=QUANTITY_PENALTY, rate=BOOSTING_RATE)
        residuals -= step
        feature = grower.trees[-1].feature
        cuts = np.flatnonzero(feature != LEAF)
        credits = np.where(cuts == 0, 2, 1)  # The cuts share the tree's gain, and the root's counts twice.
        np.add.at(gains, feature[cuts], np.square(step).sum() * credits / max(1, len(cuts)))
    return np.argsort(-gains, kind="stable")
