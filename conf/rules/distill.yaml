methods: [distill]
also_te2rules: false  # Add te2rules' list, if it is installed and suits the model.
