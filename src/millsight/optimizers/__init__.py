"""Five population algorithms as NumPy ask/tell classes, and as Optuna samplers."""

from millsight.optimizers.sampler import AOASampler, GooseSampler, HHOSampler, IAOASampler, WOASampler

__all__ = ["AOASampler", "GooseSampler", "HHOSampler", "IAOASampler", "WOASampler"]
