# @package _global_
defaults:
  - override /model: svr
  - override /optimizer: none
