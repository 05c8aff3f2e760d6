"""A configuration as a document, for what concerns all its keys alike."""

from collections.abc import Iterator, Mapping


def walk(config: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Each group and each setting, under its dotted key.

    >>> [key for key, _ in walk({"seed": 0, "costs": {"miss": None}})]
    ['seed', 'costs', 'costs.miss']
    """
    for name, value in config.items():
        yield f"{prefix}{name}", value
        if isinstance(value, Mapping):
            yield from walk(value, f"{prefix}{name}.")
