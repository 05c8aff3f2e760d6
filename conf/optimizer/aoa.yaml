_target_: millsight.optimizers.AOASampler
n_agents: 10
n_trials: 40
preset: article  # Or code, as its authors ran it.
