"""Formulas, joins, and one row from a batch's components."""
