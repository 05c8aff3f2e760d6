"""Build what a setting names, and say which of its parameters is at fault if that fails."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from millsight.errors import ReadableError, UserError
from millsight.extras import MissingExtra, require_networks
from millsight.workflows.settings.schema import Component

T = TypeVar("T")
FAILURES = (InstantiationException, TypeError, ValueError, LookupError, ArithmeticError)
MAX_REASON_LINES = 2
NEEDS_TORCH = re.compile(r"millsight\.models\.(BP|CNN|networks\.).*|optuna\.samplers\.GPSampler")


def build(component: Component, key: str, finish: Callable[[partial[object]], T]) -> T:
    """`finish` gets the class with its parameters bound, to call and to check. `key` is the component's setting."""
    if component.import_path is None:
        raise UserError(f"{key} needs a _target_ that names its class.")
    check_extras(component.import_path)
    attempt = partial(_attempt, component.import_path, finish)
    parameters = component.parameters
    try:
        return attempt(parameters)
    except FAILURES as error:
        if isinstance(error.__cause__, MissingExtra):
            raise error.__cause__ from None
        for name, value in parameters.items():
            if _works_without(name, attempt, parameters):
                raise UserError(f"{key}.{name} cannot be {value!r}. {_reason(error)}") from error
        raise UserError(f"{key}._target_={component.import_path} cannot be built. {_reason(error)}") from error


def check_extras(import_path: object) -> None:
    """Refuse a class that needs an extra which is not installed, without importing it."""
    if NEEDS_TORCH.fullmatch(str(import_path)):
        require_networks()


def check_switches(bound: partial[object]) -> None:
    """Refuse anything but true or false where that is the default. Python would take any text for true."""
    for name, parameter in inspect.signature(bound.func).parameters.items():
        if isinstance(parameter.default, bool) and not isinstance(bound.keywords.get(name, True), bool):
            raise TypeError("It is true or false.")


def _attempt(import_path: str, finish: Callable[[partial[object]], T], parameters: Mapping[str, object]) -> T:
    return finish(instantiate({**parameters, "_target_": import_path, "_partial_": True}, _convert_="all"))


def _works_without(
    name: str, attempt: Callable[[Mapping[str, object]], object], parameters: Mapping[str, object]
) -> bool:
    try:
        attempt({other: value for other, value in parameters.items() if other != name})
    except FAILURES:
        return False
    return True


def _reason(error: BaseException) -> str:
    cause = error.__cause__ if isinstance(error, InstantiationException) and error.__cause__ else error
    text = cause.message if isinstance(cause, ReadableError) else str(cause)
    return " ".join(text.splitlines()[:MAX_REASON_LINES])
