"""A short descent on a likelihood. With hundreds of parameters and few steps, Adam gets further than L-BFGS."""

from collections.abc import Callable

import numpy as np

MOMENTUM = 0.7
MEMORY_OF_SQUARES = 0.9
SOFTENING = 0.3  # In log likelihood for each unit. A parameter with a slighter gradient takes shorter steps.
LAST_STEP_SHARE = 0.2  # Steps shrink evenly to this share of the first.

# It gives None where it cannot be computed.
Gradient = Callable[[np.ndarray], np.ndarray | None]


def descend(gradient_at: Gradient, start: np.ndarray, *, n_steps: int, first_step: float) -> np.ndarray:
    """Take Adam steps (Kingma and Ba 2015), and stop at the last good point if the gradient fails."""
    point = last_good = start
    mean = np.zeros_like(start)
    square = np.zeros_like(start)
    for t in range(1, n_steps + 1):
        gradient = gradient_at(point)
        if gradient is None:
            return last_good
        last_good = point
        mean += (1 - MOMENTUM) * (gradient - mean)
        square += (1 - MEMORY_OF_SQUARES) * (gradient**2 - square)
        size = np.sqrt(square / (1 - MEMORY_OF_SQUARES**t)) + SOFTENING
        step = first_step * (1 - (1 - LAST_STEP_SHARE) * t / n_steps)
        point = point - step * mean / (1 - MOMENTUM**t) / size
    return point
