"""The source of chance in every plan and search."""

import numpy as np

from millsight.errors import UserError


def seeded_generator(seed: int) -> np.random.Generator:
    """A generator from a seed that the user gave."""
    if seed < 0:
        raise UserError(f"The seed must be zero or more, not {seed}.")
    return np.random.default_rng(seed)
