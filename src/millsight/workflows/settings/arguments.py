"""Checks on what a Python caller hands over, where a wrong type would fail far from its cause."""

import os
import sys
from collections.abc import Iterable, Mapping
from importlib import import_module

from millsight.errors import UserError


def wrong_type(name: str, expected: str, value: object) -> UserError:
    """The error for an argument. It gives the type, since the value may be a whole table."""
    found = "None" if value is None else f"a value of type {type(value).__name__}"
    return UserError(f"{name} is {expected}, not {found}.")


def check_table(table: object) -> None:
    """Refuse all but a DataFrame or a path."""
    if not (_is_frame(table) or isinstance(table, str | os.PathLike)):
        raise wrong_type("table", "a DataFrame or a file's path", table)


def check_name(name: object) -> None:
    """Refuse all but text as a registered model's name."""
    if not isinstance(name, str):
        raise wrong_type("name", "a registered model's name, such as a result's model_name", name)


def as_words(name: str, words: object, *, example: str) -> list[str]:
    """One text, several or None, as a list.

    >>> as_words("overrides", "seed=1", example="seed=1"), as_words("overrides", None, example="seed=1")
    (['seed=1'], [])
    """
    if words is None:
        return []
    is_several = isinstance(words, Iterable) and not isinstance(words, str | Mapping) and not _is_frame(words)
    listed = list(words) if isinstance(words, Iterable) and is_several else [words]
    for word in listed:
        if not isinstance(word, str):
            raise wrong_type(name, f"a list of texts such as {example!r}", word)
    return [str(word) for word in listed]


def _is_frame(value: object) -> bool:
    """Settings are read before pandas is loaded, and until it is, nothing is a DataFrame."""
    return "pandas" in sys.modules and isinstance(value, import_module("pandas").DataFrame)
