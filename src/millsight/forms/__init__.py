"""What a fitted model computes, as plain arrays. Prediction, saving and exact explanation all start from a form.

A class's tag is registered as its module is imported, so every class that a saved model can hold is imported here.
None of them loads torch, numba or scikit-learn until it is used.
"""

from millsight.forms.algebra import Linear, Quadratic
from millsight.forms.base import Form
from millsight.forms.composite import Chain, Narrowed, Sum, Warp, Warped
from millsight.forms.foreign import Foreign
from millsight.forms.kernel import Kernel
from millsight.forms.network import Network
from millsight.forms.polynomial import Polynomial
from millsight.forms.trees import Trees

__all__ = [
    "Chain",
    "Foreign",
    "Form",
    "Kernel",
    "Linear",
    "Narrowed",
    "Network",
    "Polynomial",
    "Quadratic",
    "Sum",
    "Trees",
    "Warp",
    "Warped",
]
