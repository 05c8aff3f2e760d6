_target_: millsight.optimizers.HHOSampler
n_agents: 10
n_trials: 40
