# @package _global_
defaults:
  - override /model: cnn_cbam_svr
  - override /optimizer: none
