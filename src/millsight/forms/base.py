"""The interface of every form."""

from abc import ABC, abstractmethod

import numpy as np

from millsight.portable import Portable


class Form(Portable, ABC):
    """A function from a matrix to scores."""

    @abstractmethod
    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Scores of shape (rows, outputs): one output for a quantity or two classes, else one for each class."""


def as_outputs(by_class: np.ndarray) -> np.ndarray:
    """From a column for each class to a form's outputs: of two classes, only the second's column is kept.

    >>> as_outputs(np.array([[0.9, 0.1]])).tolist()
    [[0.1]]
    """
    return by_class[:, 1:] if by_class.shape[1] == 2 else by_class
