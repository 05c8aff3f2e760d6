# cnn with attention over channels and positions.
defaults: [cnn, _self_]

regression:
  cbam: true
