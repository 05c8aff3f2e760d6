"""Colour arithmetic on X, Y, Z tristimulus values (0 to 100), for daylight D65 and the 10° observer."""

import numpy as np

WHITE = (94.811, 100.0, 107.304)


def lab(X: np.ndarray, Y: np.ndarray, Z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """CIELAB's L*, a* and b*."""
    ratios = (value / white for value, white in zip((X, Y, Z), WHITE, strict=True))
    x, y, z = (np.where(t > (6 / 29) ** 3, np.cbrt(t), t * 841 / 108 + 4 / 29) for t in ratios)
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


def hue(X: np.ndarray, Y: np.ndarray, Z: np.ndarray) -> np.ndarray:
    """The hue angle in degrees: 0 is red, 90 yellow, 180 green and 270 blue."""
    _, a, b = lab(X, Y, Z)
    return np.degrees(np.arctan2(b, a)) % 360


def chroma(X: np.ndarray, Y: np.ndarray, Z: np.ndarray) -> np.ndarray:
    """The distance from grey."""
    return np.hypot(*lab(X, Y, Z)[1:])


def depth(Y: np.ndarray) -> np.ndarray:
    """Depth of colour: Kubelka and Munk's K/S, with Y as the reflectance in percent."""
    return (1 - Y / 100) ** 2 / (2 * Y / 100)


def delta_e(
    X1: np.ndarray, Y1: np.ndarray, Z1: np.ndarray, X2: np.ndarray, Y2: np.ndarray, Z2: np.ndarray
) -> np.ndarray:
    """The CIE 1976 difference between two colours."""
    return np.sqrt(sum((one - other) ** 2 for one, other in zip(lab(X1, Y1, Z1), lab(X2, Y2, Z2), strict=True)))
