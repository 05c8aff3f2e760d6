"""Dataclasses that are saved as JSON and plain arrays, under a tag that outlives their module's name."""

from dataclasses import fields
from typing import Any, ClassVar

import numpy as np


class Portable:
    """Base of every dataclass inside a saved model.

    Fields hold arrays, JSON values, tuples, dictionaries with text keys, or other portables. The tag and the field
    names are part of the saved format, so no two classes may have one tag.
    """

    tag: ClassVar[str]
    tagged: ClassVar[dict[str, type["Portable"]]] = {}

    def __init_subclass__(cls, tag: str | None = None) -> None:
        if tag is None:
            return
        owner = Portable.tagged.get(tag, cls)
        if _full_name(owner) != _full_name(cls):  # By name, since reloading a module defines its classes again.
            raise TypeError(f"{_full_name(cls)} cannot have the tag {tag!r}, which belongs to {_full_name(owner)}.")
        cls.tag = tag
        Portable.tagged[tag] = cls

    def state(self) -> dict[str, Any]:
        """The fields, under the names that they are saved by."""
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Portable":
        """The object that has this `state`."""
        return cls(**state)


def pack(value: object, arrays: dict[str, np.ndarray]) -> object:
    """The value as JSON, with its arrays moved into `arrays`."""
    if isinstance(value, Portable):
        return {"tag": value.tag, "fields": {name: pack(item, arrays) for name, item in value.state().items()}}
    if isinstance(value, np.ndarray):
        key = f"a{len(arrays)}"
        arrays[key] = value
        return {"array": key}
    if isinstance(value, dict):
        return {"items": {key: pack(item, arrays) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [pack(item, arrays) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    return value


def unpack(value: object, arrays: dict[str, np.ndarray]) -> Any:  # noqa: ANN401, RUF100 (the JSON decides the type)
    """The inverse of `pack`. Sequences come back as tuples."""
    match value:
        case {"tag": tag, "fields": state}:
            return Portable.tagged[tag].from_state({name: unpack(item, arrays) for name, item in state.items()})
        case {"array": key}:
            return arrays[key]
        case {"items": items}:
            return {key: unpack(item, arrays) for key, item in items.items()}
        case list():
            return tuple(unpack(item, arrays) for item in value)
    return value


def _full_name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"
