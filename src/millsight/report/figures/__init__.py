"""Figures, as PNG images."""
