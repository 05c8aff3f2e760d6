# The nozzle paper's convolutional network, with its defaults and search ranges.
regression:
  _target_: millsight.models.CNNRegressor
  kernel1: 2
  kernel2: 2
  channels1: 64
  channels2: 32
  dropout: 0.2
  cbam: false
  epochs: 100
  batch_size: 32
  learning_rate: 0.01
  device: ${device}
  space:
    kernel1: {low: 1, high: 8}
    kernel2: {low: 1, high: 8}
    channels1: {low: 1, high: 256, log: true}
    channels2: {low: 1, high: 256, log: true}
    dropout: {low: 0.1, high: 0.5, step: 0.02}
