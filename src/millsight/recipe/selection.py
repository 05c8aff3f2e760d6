"""Ask any scikit-learn selector which inputs to keep, taking the columns of a category together."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import has_fit_parameter

from millsight.portable import Portable
from millsight.preparation.encoder import Encoder
from millsight.recipe.rows import Rows


@dataclass(frozen=True, kw_only=True)
class Selection(Portable, tag="selection"):
    """Which inputs were kept, and why."""

    inputs: pd.DataFrame  # For each input offered: whether it is `selected`, and the method's own figures.
    curve: pd.DataFrame
    fell_back: bool  # The method chose nothing, so every input is kept.
    seconds: float


def select_all(encoder: Encoder) -> Selection:
    """What a recipe without a selector keeps."""
    inputs = pd.DataFrame({"input": encoder.columns, "selected": True})
    return Selection(inputs=inputs, curve=pd.DataFrame(), fell_back=False, seconds=0.0)


def select(selector: BaseEstimator, encoder: Encoder, rows: Rows) -> Selection:
    """Fit the selector. An input is kept if any of its columns is."""
    start = time.perf_counter()
    if has_fit_parameter(selector, "input_of_column"):
        selector.fit(rows.X, rows.y, input_of_column=encoder.input_of_column)
    else:
        selector.fit(rows.X, rows.y)
    is_chosen = np.bincount(encoder.input_of_column, selector.get_support()) > 0
    chose_nothing = not is_chosen.any()
    details = getattr(selector, "details_", {})
    return Selection(
        inputs=pd.DataFrame({"input": encoder.columns, "selected": is_chosen | chose_nothing, **details}),
        curve=pd.DataFrame(getattr(selector, "curve_", {})),
        fell_back=getattr(selector, "fell_back_", chose_nothing),
        seconds=time.perf_counter() - start,
    )
