_target_: millsight.optimizers.grid.BudgetGridSampler
n_trials: 40
