"""The sizes, colours and matplotlib settings of every figure. Lengths are in inches.

A figure is as wide as a phone, where its smallest text is 11 px high. A figure of several panels is two such columns,
which a page can set side by side or one under the other.
"""

DPI = 120
COLUMN_WIDTH = 4.3
LETTER_WIDTH = 0.072  # A generous mean.
TITLE_HEIGHT = 0.46
X_AXIS_HEIGHT = 0.55  # Room for the ticks and the label.
Y_AXIS_WIDTH = 0.82
LINE_HEIGHT = 0.17

TEXT_POINTS = 9  # No text is smaller.
TITLE_POINTS = 10.5

INK = "#1c2733"
MUTED = "#566472"
GREY = "#a3adb8"
FAINT = "#e6eaee"
BLANK_GREY = "#cfd5db"
BLUE = "#0072b2"
ORANGE = "#d55e00"
SKY = "#56b4e9"
PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", SKY)  # Okabe and Ito's, for colour-blind readers.

# Colour scales, each from low to high.
VALUE_SCALE = (BLUE, "#9a93a8", "#f08a00")
SIGNED_SCALE = (BLUE, "#f7f7f7", ORANGE)
SIZE_SCALE = ("#f4f8fb", SKY, "#00395c")
DENSITY_SCALE = ("#8fd0f0", BLUE, "#001f33")

RC_PARAMS = {
    "font.family": ["DejaVu Sans", "Noto Sans SC"],
    "font.size": TEXT_POINTS,
    "text.parse_math": False,
    "text.color": INK,
    "axes.titley": 1.0,  # A fixed position spares measuring every label.
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-6, 9),
    "grid.color": FAINT,
    "legend.frameon": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}
