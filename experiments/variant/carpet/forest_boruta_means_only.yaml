# @package _global_
defaults:
  - override /model: random_forest
  - override /selector: boruta

data:
  assembly: {derived: false, extremes: false}
