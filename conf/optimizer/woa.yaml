_target_: millsight.optimizers.WOASampler
n_agents: 10
n_trials: 40
