# A blend of diverse members, weighted on held-out rows. It needs no tuning.
growth: 0.6  # A fit's time grows as rows to this power.
regression:
  _target_: millsight.models.AutoRegressor
  recall_repeats: false  # Advice compares nearby settings, so it needs a function that does not jump at past ones.
classification:
  _target_: millsight.models.AutoClassifier
