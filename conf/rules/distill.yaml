methods: [distill]
also_te2rules: false  # Outside sweeps, add te2rules' list if it is installed and suits the model.
