# @package _global_
defaults:
  - override /model: random_forest
  - override /selector: pearson
