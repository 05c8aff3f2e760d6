# Use the model's defaults. The budget is here so that sweeps over optimizers can set it.
n_trials: 40
