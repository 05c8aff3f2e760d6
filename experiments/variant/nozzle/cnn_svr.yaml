# @package _global_
defaults:
  - override /model: cnn_svr
  - override /optimizer: none
