"""Splits, metrics, baselines, significance and the ranking of runs."""
