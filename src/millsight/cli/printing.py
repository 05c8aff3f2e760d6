"""Text and JSON on standard output."""

import json
import math
import shutil
import textwrap
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from millsight.wording import compact

if TYPE_CHECKING:
    import pandas as pd

MIN_LINE_CHARACTERS = 60
PIPED_LINE_CHARACTERS = 10_000


def print_json(document: object) -> None:
    """Print strict JSON."""
    print(json.dumps(_without_nan(document), indent=2))


def bullets(lines: Iterable[str]) -> str:
    """Wrapped only for a terminal, so that piped text can be searched."""
    columns = shutil.get_terminal_size(fallback=(PIPED_LINE_CHARACTERS, 0)).columns
    width = max(MIN_LINE_CHARACTERS, columns - 1)
    wrapper = textwrap.TextWrapper(width, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, lines))


def as_text(table: "pd.DataFrame", *, index: bool = False) -> str:
    """Aligned columns, with four significant digits."""
    return table.to_string(index=index, na_rep="", float_format=partial(compact, digits=4))


def _without_nan(value: object) -> object:
    """JSON has no NaN, so a missing number is null."""
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
