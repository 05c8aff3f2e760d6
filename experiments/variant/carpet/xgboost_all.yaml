# @package _global_
defaults:
  - override /model: xgboost
  - override /selector: none
