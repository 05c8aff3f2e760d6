# A Gaussian process with a length scale for each input. It needs no tuning.
growth: 0.6
regression:
  _target_: millsight.models.GPRegressor
classification:
  _target_: millsight.models.GPClassifier
