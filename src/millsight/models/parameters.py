"""What the parameters of models and selectors may be, in the terms of scikit-learn's own validation.

That machinery is private to scikit-learn, so this is the only module that imports it.
"""

from collections.abc import Callable
from numbers import Integral, Real
from typing import TYPE_CHECKING, TypeVar, Union

from sklearn.base import BaseEstimator, _fit_context
from sklearn.utils._param_validation import Interval, InvalidParameterError, RealNotInt, StrOptions

if TYPE_CHECKING:
    from sklearn.model_selection import BaseCrossValidator

CV = Union[int, "BaseCrossValidator", list[tuple[object, object]]]  # A count, a splitter, or (train, test) positions.
Constraints = dict[str, list[object]]  # For each parameter, the kinds of value that it may have.
Fit = TypeVar("Fit", bound=Callable[..., object])

ZERO_OR_MORE = Interval(Integral, 0, None, closed="left")
ONE_OR_MORE = Interval(Integral, 1, None, closed="left")
TWO_OR_MORE = Interval(Integral, 2, None, closed="left")
POSITIVE = Interval(Real, 0, None, closed="neither")
NOT_NEGATIVE = Interval(Real, 0, None, closed="left")
SHARE = Interval(Real, 0, 1, closed="both")
POSITIVE_SHARE = Interval(Real, 0, 1, closed="right")
SHARE_BELOW_ONE = Interval(Real, 0, 1, closed="left")
FLOAT_SHARE = Interval(RealNotInt, 0, 1, closed="right")  # For a parameter that reads a whole number as a count.


def one_of(*names: str) -> StrOptions:
    """The constraint that a parameter is one of these names."""
    return StrOptions(set(names))


def validates_parameters(fit: Fit) -> Fit:
    """Make `fit` begin by checking the estimator's `_parameter_constraints`, and spare its inner models the check."""
    return _fit_context(prefer_skip_nested_validation=True)(fit)


def check_parameters(estimator: BaseEstimator) -> None:
    """Make now the check that `fit` begins with, if the estimator has one."""
    if hasattr(estimator, "_parameter_constraints"):
        estimator._validate_params()


def invalid_parameter(estimator: BaseEstimator, name: str, expected: str) -> InvalidParameterError:
    """scikit-learn's error, in its words, for a rule that no constraint can state."""
    return refused_parameters(
        f"The {name!r} parameter of {type(estimator).__name__} must be {expected}. "
        f"Got {estimator.get_params()[name]!r} instead."
    )


def refused_parameters(message: str) -> InvalidParameterError:
    """scikit-learn's error for a wrong parameter, with any message."""
    return InvalidParameterError(message)
