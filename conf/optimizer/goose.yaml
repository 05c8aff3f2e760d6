_target_: millsight.optimizers.GooseSampler
n_agents: 10
n_trials: 40
