"""The form of a trained neural network."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from millsight.extras import require_networks
from millsight.forms.base import Form


@dataclass(frozen=True, eq=False)
class Network(Form, tag="network"):
    """An architecture, "perceptron" or "convolutional", and its weights. Only calling it loads torch."""

    architecture: str
    weights: dict[str, np.ndarray]

    def __post_init__(self) -> None:
        require_networks()  # So that a saved model says so as it is opened.

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """The last layer's values, of shape (rows, units)."""
        from millsight.forms.architectures import evaluate

        return evaluate(self.architecture, self._double_weights, X)

    @cached_property
    def _double_weights(self) -> dict[str, np.ndarray]:
        """In double precision, a row's result does not depend on the rows beside it."""
        return {name: array.astype(float) for name, array in self.weights.items()}
