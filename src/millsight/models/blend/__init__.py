"""Weigh several models by their held-out predictions."""
