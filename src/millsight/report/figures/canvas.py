"""Blank figures with margins worked out in advance, so that each is drawn once. Lengths are in inches.

matplotlib is imported only by the process that draws.
"""

import io
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np

from millsight.report.wording import labels, shorten, width

Drawing: TypeAlias = Callable[[], bytes]
Figure: TypeAlias = Any
Axes: TypeAlias = Any

DPI = 120
WIDE, HALF = 8.8, 4.3
LETTER = 0.072  # A generous mean width of a letter.
HEAD = 0.46  # Room for the title.
INK, MUTED, GREY, FAINT = "#1c2733", "#566472", "#a3adb8", "#e6eaee"
BLUE, ORANGE, SKY = "#0072b2", "#d55e00", "#56b4e9"
PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", SKY)  # Okabe and Ito's, for colour-blind readers.
DASHES = ("-", "--")
RAMP = (BLUE, "#9a93a8", "#f08a00")  # From low to high.
DIVERGING = (BLUE, "#f7f7f7", ORANGE)
DEPTH = ("#f4f8fb", SKY, "#00395c")
STYLE = {
    "font.family": ["DejaVu Sans", "Noto Sans SC"],
    "font.size": 9,
    "text.parse_math": False,
    "text.color": INK,
    "axes.titley": 1.0,  # A fixed position spares measuring every label.
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-6, 7),
    "grid.color": FAINT,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in {"color": MUTED, "labelsize": 8.5}.items()},
}
_ONE_AT_A_TIME = threading.Lock()  # matplotlib's settings belong to the whole process.


def drawing(paint: Callable[..., Figure], *arguments: Any) -> Drawing:
    """A picklable call that gives `paint(*arguments)` as PNG bytes."""
    return partial(render, paint, *arguments)


def render(paint: Callable[..., Figure], *arguments: Any) -> bytes:
    import matplotlib
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    with _ONE_AT_A_TIME, matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _add_chinese_font()
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        canvas = FigureCanvasAgg(paint(*arguments))
        canvas.draw()
    png = io.BytesIO()
    Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").save(png, "png", compress_level=2)
    return png.getvalue()


@cache
def _add_chinese_font() -> None:
    from matplotlib.font_manager import fontManager
    from pylopdf_fonts_zh_cn import sans_path

    fontManager.addfont(sans_path())


@cache
def colours(stops: tuple[str, ...]) -> Any:
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("", stops).with_extremes(bad="#cfd5db")


def sheet(title: str, across: float, high: float) -> Figure:
    from matplotlib.figure import Figure

    figure = Figure((across, high), DPI)
    write(figure, 0.1, high - 0.24, shorten(title, int(across / LETTER / 1.2)), size=10.5)
    return figure


def write(figure: Figure, x: float, y: float, text: str, **style: Any) -> None:
    figure.text(x, y, text, transform=figure.dpi_scale_trans, **style)


def place(figure: Figure, box: tuple[float, float, float, float], x: str = "", y: str = "", **kind: Any) -> Axes:
    """Axes at (left, bottom, width, height), with their labels and few ticks."""
    left, bottom, across, high = box
    axes = figure.add_axes(np.divide(box, np.tile(figure.get_size_inches(), 2)), **kind)
    for axis, length in ((axes.xaxis, across), (axes.yaxis, 1.6 * high)):
        axis.set_label_coords(0, 0)
        if not kind:
            axis.get_major_locator().set_params(nbins=int(np.clip(length * 1.4, 4, 7)), steps=[1, 2, 5, 10])
    if x:
        name = x if "\n" in x else shorten(x, int(across / LETTER) + 6)
        write(figure, left + across / 2, bottom - 0.29, name, ha="center", va="top")
    if y:
        name = shorten(y, int(high / LETTER) + 6)
        write(figure, left - 0.68, bottom + high / 2, name, rotation=90, ha="center", va="center")
    return axes


def plot(title: str, x: str, y: str, across: float = HALF, high: float = 3.5, right: float = 0.2) -> Axes:
    """One panel."""
    axes = place(sheet(title, across, high), (0.82, 0.55, across - 0.82 - right, high - 0.55 - HEAD), x, y)
    axes.grid(axis="y")
    return axes


def panels(title: str, names: Sequence[tuple[str, str]], head: float = 0.3, high: float = 2.55) -> list[Axes]:
    """A panel for each pair of axis labels, in rows of up to three, with `head` free above each."""
    columns = 2 if len(names) in (1, 2, 4) else 3
    lines, across = -(-len(names) // columns), WIDE / columns
    foot = 0.72 if any("\n" in x for x, _ in names) else 0.58
    figure, found = sheet(title, WIDE, lines * high + HEAD), []
    for k, (x, y) in enumerate(names):
        left, bottom = k % columns * across, (lines - 1 - k // columns) * high
        indent = 0.82 if k % columns == 0 and y else 0.62
        box = (left + indent, bottom + foot, across - indent - 0.15, high - foot - head)
        found.append(place(figure, box, x, "" if k % columns else y))
    return found


def ladder(title: str, names: Sequence[object], x: str, right: float = 0.3, note: str = "") -> Axes:
    """One panel with a named line for each item, the first on top at y = 0."""
    shown = labels(names, 42)
    pitch = 0.35 if any("\n" in name for name in shown) else 0.25
    left, high = margin(shown), max(pitch * len(shown), 0.6)
    figure = sheet(title, WIDE, high + 0.55 + HEAD + 0.2 * bool(note))
    if note:
        write(figure, 0.1, high + 0.55 + HEAD - 0.25, note, color=MUTED, size=8.5)
    axes = place(figure, (left, 0.55, WIDE - left - right, high), x)
    name_rows(axes, shown)
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    return axes


def margin(names: Sequence[str]) -> float:
    capitals = max(sum(map(str.isupper, line)) for name in names for line in name.split("\n"))
    return 0.3 + LETTER * (max(map(width, names)) + capitals / 4)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Plain text costs a third of what ticks do."""
    axes.set_yticks([])
    axes.set_ylim(len(names) - 0.5, -0.5)
    beside = -0.08 * DPI / axes.bbox.width
    for k, name in enumerate(names):
        axes.text(beside, k, name, ha="right", va="center", transform=axes.get_yaxis_transform())


def bars(axes: Axes, start: Any, end: Any, colour: Any = BLUE, thickness: float = 11) -> None:
    axes.hlines(np.arange(len(end)), start, end, colors=colour, linewidth=thickness, capstyle="butt")


def tag(axes: Axes, x: Any, texts: Sequence[str]) -> None:
    """Writes to the right of `x` on each line."""
    for k, (at, text) in enumerate(zip(x, texts, strict=True)):
        axes.text(at, k, f"  {text}", va="center", size=8.5, color=MUTED)


def key(figure: Figure, right: float, y: float, stops: tuple[str, ...], low: str, high: str) -> None:
    """A small colour scale that ends at `right`."""
    end = right - LETTER * width(high) - 0.05
    strip = colours(stops)(np.tile(np.linspace(0, 1, DPI // 2), (DPI // 12, 1)), bytes=True)
    figure.figimage(strip, (end - 0.5) * DPI, y * DPI)
    write(figure, end - 0.55, y, low, ha="right", size=8, color=MUTED)
    write(figure, end + 0.05, y, high, size=8, color=MUTED)


def heat_map(title: str, names: Sequence[object], shades: np.ndarray, stops: tuple[str, ...], right: float) -> Axes:
    """A square of shades from 0 to 1. Its rows are named and numbered, and its columns numbered."""
    shown = [f"{name}  {k}" for k, name in enumerate(labels(names, 44 if right < 2 else 36, 1), 1)]
    left = margin(shown)
    side = min(WIDE - left - right, 0.42 * len(shown), 4.6)
    axes = place(sheet(title, WIDE, side + 0.35 + HEAD), (left, 0.35, side, side))
    fill(axes, shades, stops)
    name_rows(axes, shown)
    for k in range(len(shown)):
        axes.text(k, -0.06 / side, str(k + 1), ha="center", va="top", size=8, transform=axes.get_xaxis_transform())
    return axes


def fill(axes: Axes, shades: np.ndarray, stops: tuple[str, ...]) -> None:
    edges = np.arange(len(shades) + 1) - 0.5
    axes.pcolormesh(edges, edges, shades, cmap=colours(stops), vmin=0, vmax=1, edgecolors="white", linewidth=1)
    axes.set_axis_off()


def scaled(values: np.ndarray) -> tuple[np.ndarray, float, float]:
    """From 0 to 1 between the 5th and 95th percentiles, which are returned too. Blanks stay blank."""
    known = values[np.isfinite(values)]
    low, high = np.percentile(known, [5, 95]) if len(known) else (0.0, 0.0)
    if low == high and len(known):
        low, high = known.min(), known.max()
    return np.clip((values - low) / ((high - low) or 1.0), 0, 1), low, high
