"""Text and JSON on standard output."""

import json
import math
import shutil
import textwrap
from collections.abc import Iterable
from typing import Any


def print_json(document: Any) -> None:
    print(json.dumps(_plain(document), indent=2))


def _plain(value: Any) -> Any:
    """JSON has no NaN, so a missing number is null."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def bullets(lines: Iterable[str]) -> str:
    """Wrapped only for a terminal, so that piped text can be searched."""
    width = max(60, shutil.get_terminal_size((10_000, 0)).columns - 1)
    return "\n".join(
        textwrap.fill(line, width, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
        for line in lines
    )


def as_text(table: Any, index: bool = False) -> str:
    return table.to_string(index=index, na_rep="", float_format="{:.4g}".format)
