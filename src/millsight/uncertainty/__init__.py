"""Intervals, calibrated probabilities and the training domain."""
