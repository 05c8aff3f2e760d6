"""Short lists of rules that mimic a classifier."""
