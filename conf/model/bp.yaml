# The yarn paper's four-layer network. It searches the grid of `widths` itself, so it has no space.
growth: 0.5  # A fit's time grows as rows to this power.
regression:
  _target_: millsight.models.BPRegressor
  widths: [4, 8, 16, 32]
  alpha: 1.0
  steps: 150
  learning_rate: 0.02
  device: ${device}
classification:
  _target_: millsight.models.BPClassifier
  widths: [4, 8, 16, 32]
  alpha: 1.0
  steps: 150
  learning_rate: 0.02
  device: ${device}
