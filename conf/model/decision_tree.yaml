# One tree.
regression:
  _target_: millsight.models.TreeRegressor
  max_depth: 6
  min_samples_leaf: 3
  space: &space
    max_depth: {low: 2, high: 16}
    min_samples_leaf: {low: 1, high: 30, log: true}
classification:
  _target_: millsight.models.TreeClassifier
  max_depth: 6
  min_samples_leaf: 3
  space: *space
