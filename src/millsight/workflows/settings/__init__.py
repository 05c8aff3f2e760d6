"""From arguments and Hydra to the parts of a run."""
