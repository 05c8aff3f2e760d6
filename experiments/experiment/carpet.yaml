# @package _global_
# The carpet paper: three models x four selections, and the forest with Boruta on batch means alone.
# Without -m: the forest with Boruta, with te2rules' list beside ours when that is installed.
defaults:
  - override /data: carpet
  - override /model: random_forest
  - override /selector: boruta
  - override /optimizer: random

experiment_name: carpet
optimizer:
  n_trials: 20
validation:
  outer_folds: 10
preparation:
  scale: minmax
  max_missing: 0.55
  cap_outliers: 3.0
rules:
  also_te2rules: true

hydra:
  sweeper:
    params:
      variant: >-
        carpet/tree_all, carpet/tree_chi2, carpet/tree_pearson, carpet/tree_boruta, carpet/forest_all,
        carpet/forest_chi2, carpet/forest_pearson, carpet/forest_boruta, carpet/xgboost_all, carpet/xgboost_chi2,
        carpet/xgboost_pearson, carpet/xgboost_boruta, carpet/forest_boruta_means_only
