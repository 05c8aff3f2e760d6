"""Figures as calls that give PNG bytes. matplotlib is imported only by the process that makes such a call."""

from __future__ import annotations

import io
import threading
import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, ParamSpec

import numpy as np

from millsight.report.figures.style import RC_PARAMS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Drawing = Callable[[], bytes]
Arguments = ParamSpec("Arguments")

_ONE_AT_A_TIME = threading.Lock()  # matplotlib's settings belong to the whole process.


def drawing(paint: Callable[Arguments, Figure], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Drawing:
    """A picklable call of `render`."""
    return partial(render, paint, *args, **kwargs)


def render(paint: Callable[Arguments, Figure], *args: Arguments.args, **kwargs: Arguments.kwargs) -> bytes:
    """The PNG of the figure that `paint` makes from these arguments, whatever the caller's matplotlib settings."""
    import matplotlib
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    with _ONE_AT_A_TIME, matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _add_chinese_font()
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(RC_PARAMS)
        canvas = FigureCanvasAgg(paint(*args, **kwargs))
        canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    png = io.BytesIO()
    image.save(png, "png", compress_level=2)
    return png.getvalue()


def load_matplotlib() -> None:
    """Draw a small figure, so that forks of this process find the library and its fonts ready."""
    render(_sample)


def _sample() -> Figure:
    from matplotlib.figure import Figure

    figure = Figure((1, 1))
    figure.text(0, 0, "0")
    return figure


@cache
def _add_chinese_font() -> None:
    from matplotlib.font_manager import fontManager
    from pylopdf_fonts_zh_cn import sans_path

    fontManager.addfont(sans_path())
