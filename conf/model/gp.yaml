# A Gaussian process with a length scale for each input. It needs no tuning.
growth: 0.6  # A fit's time grows as rows to this power.
regression:
  _target_: millsight.models.GPRegressor
classification:
  _target_: millsight.models.GPClassifier
