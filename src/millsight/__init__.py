"""Explainable quality prediction from small manufacturing tables."""
