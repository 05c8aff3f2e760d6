"""Preparation, selection, search and model as one estimator, and the bundle that is saved."""
