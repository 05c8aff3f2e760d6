"""The inputs that matter to no model. Left free, a search would set them by the models' noise."""

import numpy as np

from millsight.advise.designs.problem import Problem
from millsight.sampling import evenly_spaced

PROBED_CELLS = 1500
PROBED_ROWS_RANGE = (8, 48)
MAX_IDLE_ERRORS = 0.2  # An idle input's effect is under this, or under what noise gives so few rows.
NOISE_EFFECT_ERRORS = 3.2  # Over the root of the training rows. Each input of each model is a chance to pass it.
MAX_IDLE_SHARE = 0.15  # Of the strongest input's effect.


def idle_inputs(problem: Problem, designs: np.ndarray) -> np.ndarray:
    """Judged by the root mean square change when an input of some designs goes to its usual value.

    An input with a price, or in a rule, is never idle.
    """
    is_idle = problem.unit_prices == 0
    for rule in problem.feasible.rules:
        is_idle[rule.columns] = False
    if not is_idle.any():
        return is_idle

    n_inputs = len(problem.controls)
    sample = designs[evenly_spaced(len(designs), int(np.clip(PROBED_CELLS // n_inputs, *PROBED_ROWS_RANGE)))]
    is_reset = np.eye(n_inputs + 1, n_inputs, k=-1, dtype=bool)  # The first block has the designs as they are.
    probes = problem.table(np.where(is_reset[:, None], problem.usual, sample).reshape(-1, n_inputs))
    for goal in problem.goals.values():
        values = goal.raw_outlook(probes).value.reshape(n_inputs + 1, -1)
        effects = np.sqrt(np.square(values[1:] - values[0]).mean(axis=1)) / goal.error
        noise = max(MAX_IDLE_ERRORS, NOISE_EFFECT_ERRORS / np.sqrt(len(goal.bundle.trained_on)))
        is_idle &= effects <= min(noise, MAX_IDLE_SHARE * effects.max())
    return is_idle
