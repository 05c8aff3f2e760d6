import numpy as np
from scipy.special import expit
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingClassifier

from millsight.models.blend.sample import LOG_ODDS_PER_UNIT, Sample
from millsight.models.trees.random_cuts import TreeGrower
from millsight.models.trees.random_trees import learn_boosting, learn_forest

X, NEW = np.random.default_rng(0).normal(size=(2, 300, 4)).round(1)


def step(X):
    return np.sign(X[:, 0]) + X[:, 1]


def test_the_form_repeats_what_was_grown_and_leaves_hold_their_rows_mean():
    sample = Sample.of_quantity(X, step(X), seed=0)
    grower = TreeGrower(sample, split_share=0.5, max_depth=4, min_leaf_rows=5)
    grown = grower.add(sample.Y.T.copy(), np.ones((1, 300)), penalty=1e-9, rate=1.0)[0]
    np.testing.assert_allclose(grower.form(1)(X)[:, 0], grown)
    leaves = np.unique(grown)
    assert 2 < len(leaves) <= 16
    np.testing.assert_allclose([sample.Y[grown == leaf].mean() for leaf in leaves], leaves)
    assert min((grown == leaf).sum() for leaf in leaves) >= 5


def test_both_ensembles_keep_up_with_scikit_learn_s_extra_trees():
    y = step(X) + np.random.default_rng(1).normal(0, 0.5, 300)
    peer = np.std(ExtraTreesRegressor(50, random_state=0).fit(X, y).predict(NEW) - step(NEW))
    for learner in (learn_forest, learn_boosting):
        forms = learner(Sample.of_quantity(X, y, seed=0))
        assert min(np.std(y.std() * form(NEW)[:, 0] - step(NEW)) for form in forms) < 1.1 * peer


def test_boosting_comes_nearer_the_true_probabilities_than_scikit_learn_s():
    y = (np.random.default_rng(1).random(300) < expit(step(X) - 1)).astype(int)
    sample = Sample.of_classes(X, y, seed=0)
    ours = [expit(LOG_ODDS_PER_UNIT * form(NEW)[:, 0] + sample.prior) for form in learn_boosting(sample)]
    peer = GradientBoostingClassifier(n_estimators=50, random_state=0).fit(X, y).predict_proba(NEW)[:, 1]
    truth = expit(step(NEW) - 1)
    assert np.abs(ours - truth).mean(axis=1).min() < np.abs(peer - truth).mean()
