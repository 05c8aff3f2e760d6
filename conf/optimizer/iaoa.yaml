_target_: millsight.optimizers.IAOASampler
n_agents: 10
n_trials: 40
preset: article  # Or code, as the authors of AOA ran it.
good_points: true
feedback: true
rotation: true
