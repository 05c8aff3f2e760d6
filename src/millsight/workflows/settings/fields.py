"""The kinds of value that settings take, and one plain message for a value of another kind."""

import datetime
from collections.abc import Mapping
from typing import Annotated, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from millsight.errors import UserError

S = TypeVar("S", bound="Section")


class Section(BaseModel):
    """A group of settings."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def validated(section: type[S], values: Mapping[str, object], *, prefix: str = "") -> S:
    """The typed settings, or a `UserError` that names the first wrong one. `prefix` is the section's own key."""
    try:
        return section.model_validate(values)
    except ValidationError as error:
        raise _mistake(error.errors()[0], prefix) from None


def expecting(kind: str) -> WrapValidator:
    """Words for what a field takes, in place of pydantic's error for each type that it might have been."""

    def check(value: object, validate: ValidatorFunctionWrapHandler) -> object:
        try:
            return validate(value)
        except ValidationError:
            raise unexpected(kind) from None

    return WrapValidator(check)


def unexpected(kind: str) -> PydanticCustomError:
    """For a validator to raise, where the value is not of this kind."""
    return PydanticCustomError("unexpected", "{kind}", {"kind": kind})


def as_list(value: object) -> list[object]:
    """One value stands for a list of one, and null for an empty list."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def _as_text(value: object) -> object:
    """YAML and Hydra read a name such as 120 as a number."""
    return str(value) if isinstance(value, int | float | datetime.date) else value


def _mistake(problem: ErrorDetails, prefix: str) -> UserError:
    key = prefix + ".".join(map(str, problem["loc"]))
    match problem["type"]:
        case "value_error":  # A rule over several settings, which names them itself.
            return UserError(str(problem["ctx"]["error"]))
        case "missing":
            return UserError(f"The setting {key} is missing.")
        case "extra_forbidden":
            return UserError(f"There is no setting {key!r}.")
        case "unexpected":
            return UserError(f"{key} is {problem['msg']}, not {problem['input']!r}.")
    return UserError(f"{key} is a group of settings, not {problem['input']!r}.")


Text = Annotated[str, BeforeValidator(_as_text)]
Number = Annotated[StrictFloat, Field(allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
WholeNumber = Annotated[StrictInt, Field(ge=0, lt=2**32)]

Name = Annotated[Text | None, expecting("a name")]
Names = Annotated[tuple[Text, ...], BeforeValidator(as_list), expecting("a list of names")]
Switch = Annotated[StrictBool, expecting("true or false")]
OptionalSwitch = Annotated[StrictBool | None, expecting("true, false or null")]
OptionalPositive = Annotated[Positive | None, expecting("a number above 0, or null")]
