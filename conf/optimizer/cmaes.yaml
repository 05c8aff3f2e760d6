_target_: optuna.samplers.CmaEsSampler
warn_independent_sampling: false
n_trials: 40
