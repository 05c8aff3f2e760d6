# @package _global_
# The nozzle paper: five models at their defaults, and the last tuned by each of five optimizers.
# Without -m: IAOA-CNN-CBAM-SVR.
defaults:
  - override /data: nozzle
  - override /model: cnn_cbam_svr
  - override /optimizer: iaoa
  - override /validation: holdout

experiment_name: nozzle
optimizer:
  n_trials: 1000
preparation:
  scale: minmax

hydra:
  sweeper:
    params:
      variant: >-
        nozzle/svr, nozzle/cnn, nozzle/cnn_svr, nozzle/cnn_cbam, nozzle/cnn_cbam_svr, nozzle/goose_cnn_cbam_svr,
        nozzle/hho_cnn_cbam_svr, nozzle/woa_cnn_cbam_svr, nozzle/aoa_cnn_cbam_svr, nozzle/iaoa_cnn_cbam_svr
