"""Figures and the HTML page, from plain result objects."""
