"""Simulated mills, one for each paper."""
