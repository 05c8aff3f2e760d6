"""Whether a model still holds on new rows, and why quality moved."""
