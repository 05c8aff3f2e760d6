# @package _global_
defaults:
  - override /model: cnn_cbam
  - override /optimizer: none
