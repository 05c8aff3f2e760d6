# Ridge regression, or logistic regression with the same penalty.
regression:
  _target_: millsight.models.LinearRegressor
  alpha: 1.0
  space:
    alpha: {low: 0.0001, high: 10000.0, log: true}
classification:
  _target_: millsight.models.LinearClassifier
  alpha: 1.0
  space:
    alpha: {low: 0.01, high: 10000.0, log: true}
