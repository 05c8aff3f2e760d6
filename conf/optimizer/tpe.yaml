_target_: optuna.samplers.TPESampler
n_trials: 40
