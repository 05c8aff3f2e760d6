"""The pages for data, training, models and results."""
