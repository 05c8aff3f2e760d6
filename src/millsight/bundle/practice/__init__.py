"""What the training rows show that a plant can run: its levels, gaps, totals and recipes."""
