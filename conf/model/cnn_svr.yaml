# The network's dense activations, fed to an SVR. Its C and epsilon count in the target's standard deviations.
defaults: [cnn, _self_]

regression:
  _target_: millsight.models.CNNSVRegressor
  C: 1.0
  epsilon: 0.1
  space:
    C: {low: 0.1, high: 10.0}
    epsilon: {low: 0.001, high: 1.0, log: true}
