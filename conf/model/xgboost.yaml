# Gradient-boosted trees. For classes, the number and depth of trees are the carpet paper's.
# XGBoost's other parameters pass through, as in +model.regression.reg_lambda=5.
regression:
  _target_: millsight.models.XGBoostRegressor
  n_estimators: 150
  max_depth: 4
  learning_rate: 0.08
  subsample: 0.8
  colsample_bytree: 0.8
  min_child_weight: 1.0
  space: &space
    n_estimators: {low: 30, high: 250, log: true}
    max_depth: {low: 2, high: 8}
    learning_rate: {low: 0.02, high: 0.3, log: true}
    colsample_bytree: {low: 0.3, high: 1.0}
    min_child_weight: {low: 0.5, high: 10.0, log: true}
classification:
  _target_: millsight.models.XGBoostClassifier
  n_estimators: 121
  max_depth: 8
  learning_rate: 0.08
  subsample: 0.8
  colsample_bytree: 0.8
  min_child_weight: 1.0
  space: *space
