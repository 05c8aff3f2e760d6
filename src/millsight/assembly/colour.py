"""Colour arithmetic on X, Y, Z tristimulus values (0 to 100), for daylight D65 and the 10° observer."""

import numpy as np

WHITE = (94.811, 100.0, 107.304)
LINEAR_BELOW = (6 / 29) ** 3  # The share of white under which CIELAB uses a line in place of the cube root.
FULL_TURN_DEGREES = 360


def lab(X: np.ndarray, Y: np.ndarray, Z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """CIELAB's L*, a* and b*."""
    x, y, z = (_compressed(value / white) for value, white in zip((X, Y, Z), WHITE, strict=True))
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


def hue(X: np.ndarray, Y: np.ndarray, Z: np.ndarray) -> np.ndarray:
    """The hue angle in degrees: 0 is red, 90 yellow, 180 green and 270 blue."""
    _, a, b = lab(X, Y, Z)
    return np.degrees(np.arctan2(b, a)) % FULL_TURN_DEGREES


def chroma(X: np.ndarray, Y: np.ndarray, Z: np.ndarray) -> np.ndarray:
    """The distance from grey."""
    _, a, b = lab(X, Y, Z)
    return np.hypot(a, b)


def depth(Y: np.ndarray) -> np.ndarray:
    """Depth of colour: Kubelka and Munk's K/S, with Y as the reflectance in percent."""
    return (1 - Y / 100) ** 2 / (2 * Y / 100)


def delta_e(*coordinates: np.ndarray) -> np.ndarray:
    """The CIE 1976 difference between two colours, given as the X, Y and Z of one and then of the other."""
    first = lab(*coordinates[:3])
    second = lab(*coordinates[3:])
    return np.sqrt(sum((one - other) ** 2 for one, other in zip(first, second, strict=True)))


def _compressed(share: np.ndarray) -> np.ndarray:
    """CIELAB's function f."""
    return np.where(share > LINEAR_BELOW, np.cbrt(share), share * 841 / 108 + 4 / 29)
