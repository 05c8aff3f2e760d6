# cnn_svr with attention over channels and positions.
defaults: [cnn_svr, _self_]

regression:
  cbam: true
