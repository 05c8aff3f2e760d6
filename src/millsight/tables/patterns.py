r"""Arrow's text kernels, on a whole column at once.

The patterns are RE2's, in which `\pL` is any letter. They go straight to Arrow, since some versions of pandas first
compile a pattern with `re`, which has no such class.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def extract(text: pd.Series, pattern: str) -> pd.DataFrame:
    """The pattern's named groups, with "" where they do not match."""
    found = pc.extract_regex(pa.array(text), pattern)
    parts = pa.table(found.flatten(), names=[field.name for field in found.type])
    return parts.to_pandas().fillna("")


def matches(text: pd.Series, pattern: str) -> np.ndarray:
    r"""Which texts hold the pattern. None of them may be missing.

    >>> matches(pd.Series(["µm", "3m"]), r"^\pL+$").tolist()
    [True, False]
    """
    return pc.match_substring_regex(pa.array(text), pattern).to_numpy(zero_copy_only=False)


def floats(text: pd.Series) -> np.ndarray:
    """Plain digits as numbers, with NaN for ""."""
    return pc.cast(pa.array(text.mask(text == "")), pa.float64()).to_numpy(zero_copy_only=False)
