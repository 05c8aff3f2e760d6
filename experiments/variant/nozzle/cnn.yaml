# @package _global_
defaults:
  - override /model: cnn
  - override /optimizer: none
