"""Shapley values, thresholds and rules."""
