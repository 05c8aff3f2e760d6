"""Plans of experiments: classical, optimal and space-filling, in blocks and within what is feasible."""
