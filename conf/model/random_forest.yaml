# A random forest. For classes, the defaults are the carpet paper's.
regression:
  _target_: millsight.models.ForestRegressor
  n_estimators: 100
  max_depth: null
  min_samples_leaf: 1
  max_features: 0.5  # A share, a count, sqrt, log2, or null for all.
  space:
    min_samples_leaf: {low: 1, high: 12, log: true}
    max_features: {low: 0.1, high: 1.0, step: 0.1}
classification:
  _target_: millsight.models.ForestClassifier
  n_estimators: 92
  max_depth: 75
  min_samples_leaf: 1
  max_features: sqrt
  space:
    n_estimators: {low: 50, high: 150}
    max_depth: {low: 3, high: 100, log: true}
    min_samples_leaf: {low: 1, high: 12, log: true}
