# An RBF support vector machine. Its parameters are relative to the data's spread, so any units work.
growth: 2  # A fit's time grows as rows to this power.
regression:
  _target_: millsight.models.SVRegressor
  C: 3.0
  epsilon: 0.1
  gamma: 0.5
  space:
    C: {low: 0.1, high: 1000.0, log: true}
    epsilon: {low: 0.005, high: 0.5, log: true}
    gamma: {low: 0.01, high: 10.0, log: true}
classification:
  _target_: millsight.models.SVClassifier
  C: 1.0
  gamma: 1.0
  space:
    C: {low: 0.05, high: 300.0, log: true}
    gamma: {low: 0.01, high: 10.0, log: true}
