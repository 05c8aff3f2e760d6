"""The three papers' studies, as Hydra overlays."""
