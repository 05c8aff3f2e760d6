"""Workbooks as grids of cells."""
