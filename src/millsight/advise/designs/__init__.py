"""Sampling plans and the best settings."""
