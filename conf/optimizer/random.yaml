_target_: optuna.samplers.RandomSampler
n_trials: 40
