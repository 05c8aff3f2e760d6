# @package _global_
defaults:
  - override /model: decision_tree
  - override /selector: boruta
