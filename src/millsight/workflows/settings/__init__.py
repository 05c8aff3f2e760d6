"""From arguments and Hydra's files to typed settings, and from those to the parts of a run."""
