"""Dataclasses that are saved as JSON and plain arrays, under a tag that outlives their module's name."""

from dataclasses import fields
from typing import Any, ClassVar

import numpy as np


class Portable:
    """Base of every dataclass inside a saved model.

    Fields hold arrays, JSON values, tuples, dictionaries with text keys, or other portables. The tag and the field
    names are part of the saved format.
    """

    tag: ClassVar[str]
    tagged: ClassVar[dict[str, type["Portable"]]] = {}

    def __init_subclass__(cls, tag: str | None = None) -> None:
        if tag is not None:
            cls.tag = tag
            Portable.tagged[tag] = cls

    def state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Portable":
        return cls(**state)


def pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The value as JSON, with its arrays moved into `arrays`."""
    if isinstance(value, Portable):
        return {"tag": value.tag, "fields": {name: pack(item, arrays) for name, item in value.state().items()}}
    if isinstance(value, np.ndarray):
        arrays[key := f"a{len(arrays)}"] = value
        return {"array": key}
    if isinstance(value, dict):
        return {"items": {key: pack(item, arrays) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [pack(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def unpack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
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
