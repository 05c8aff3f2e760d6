"""A simulated spinning mill: the yarn paper's 30 inputs, with known laws for strength and hairiness."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.data.arguments import check_arguments

COUNT = "yarn number"
LENGTH = "average length of the right half of raw cotton/mm"
TENACITY = "raw cotton strength/(cN/tex)"
SHORT_FIBER = "raw cotton short fiber rate/%"
MICRONAIRE = "raw cotton micronaire value"
MATURITY = "raw cotton maturity"
NEPS = "combed AFIS cotton neps1/(Neps/g)"
TWIST = "spun yarn twist shrinkage/%"
DRAFT = "drafting multiple"

# Lowest value, highest value and recorded decimals. The paper gives no ranges; these are plausible for combed cotton.
_COLUMNS = {
    MATURITY: (0.82, 0.92, 3),
    "raw cotton impurity rate/%": (0.8, 2.6, 2),
    "raw cotton length uniformity/%": (80, 86, 1),
    LENGTH: (27.5, 32.5, 1),
    TENACITY: (27, 34, 1),
    MICRONAIRE: (3.7, 4.9, 2),
    "raw cotton neps/(Neps/g)": (170, 330, 0),
    SHORT_FIBER: (9, 17, 1),
    "carded AFIS neps1/(Neps/g)": (40, 100, 0),
    "carded AFIS neps2/(Neps/g)": (42, 104, 0),
    "carded AFIS short fiber rate1/(Neps/g)": (6, 11, 1),
    "carded AFIS short fiber rate2/(Neps/g)": (18, 28, 1),
    "carded noil rate/%": (4, 8, 1),
    NEPS: (8, 32, 1),
    "combed AFIS cotton neps2/(Neps/g)": (9, 35, 1),
    "combed AFIS short fiber rate1/(Neps/g)": (2.5, 5.5, 2),
    "combed AFIS short fiber rate2/(Neps/g)": (8, 15, 1),
    "combed noil rate/%": (14, 21, 1),
    COUNT: (32, 60, 0),
    "carded cotton line speed/(m/min)": (110, 190, 0),
    "pre-drawing line speed/(m/min)": (320, 480, 0),
    "combed cylinder speed": (260, 400, 0),
    "combed nipper times/(nips/min)": (260, 400, 0),
    "drawing line speed": (280, 420, 0),
    "roving spindle speed": (850, 1150, 0),
    "roving twist shrinkage/%": (1.0, 1.8, 2),
    "roving drafting multiple": (6.5, 9.5, 2),
    TWIST: (2.0, 3.2, 2),
    "average spindle speed/(r/min)": (13000, 17500, -1),
    DRAFT: (30, 50, 1),
}
RANGES = {name: (low, high) for name, (low, high, _) in _COLUMNS.items()}

# Each of these follows another input (r is about 0.92) and has no effect of its own.
REDUNDANT = {
    "raw cotton length uniformity/%": LENGTH,
    "carded AFIS neps2/(Neps/g)": "carded AFIS neps1/(Neps/g)",
    "carded AFIS short fiber rate1/(Neps/g)": SHORT_FIBER,
    "carded AFIS short fiber rate2/(Neps/g)": SHORT_FIBER,
    "combed AFIS cotton neps2/(Neps/g)": NEPS,
    "combed AFIS short fiber rate2/(Neps/g)": "combed AFIS short fiber rate1/(Neps/g)",
    "combed nipper times/(nips/min)": "combed cylinder speed",
}
FOLLOWED_WEIGHT = 0.7
OWN_WEIGHT = 0.3

# Shares of an outcome's variance.
INTERACTION_SHARE = 0.10
BEND_SHARE = 0.10
NOISE_SHARE = 0.05


@dataclass(frozen=True, kw_only=True)
class Law:
    """An outcome as straight effects, one product of two inputs, and one effect that is flat up to a bend."""

    mean: float
    spread: float  # The standard deviation, noise included.
    straight: dict[str, float]  # Each input's share of the variance, signed by its direction.
    interaction: tuple[str, str]
    bend_column: str
    bend_at: float
    bend_sign: int

    @property
    def causes(self) -> tuple[str, ...]:
        """The inputs that have an effect of their own."""
        return (*self.straight, self.bend_column)

    @property
    def useless(self) -> tuple[str, ...]:
        """The inputs that are independent of the outcome."""
        return tuple(name for name in RANGES if REDUNDANT.get(name, name) not in self.causes)

    def __call__(self, table: pd.DataFrame) -> np.ndarray:
        """The outcome of each row, without noise."""
        straight = sum(
            np.sign(share) * np.sqrt(abs(share)) * _standardised(table, name) for name, share in self.straight.items()
        )
        first, second = self.interaction
        product = _standardised(table, first) * _standardised(table, second)
        interaction = np.sqrt(INTERACTION_SHARE) * product
        bend = self.bend_sign * np.sqrt(BEND_SHARE) * self._standardised_hinge(table)
        return self.mean + self.spread * (straight + interaction + bend)

    def _standardised_hinge(self, table: pd.DataFrame) -> np.ndarray:
        """The distance beyond the bend, with mean 0 and variance 1 for an input that is uniform over its range."""
        low, high = RANGES[self.bend_column]
        hinge = np.maximum(table[self.bend_column].to_numpy(float) - self.bend_at, 0) / (high - low)
        share_beyond = (high - self.bend_at) / (high - low)
        mean = share_beyond**2 / 2
        variance = share_beyond**3 / 3 - share_beyond**4 / 4
        return (hinge - mean) / np.sqrt(variance)


def _standardised(table: pd.DataFrame, name: str) -> np.ndarray:
    """An input that is uniform over its range, with mean 0 and variance 1."""
    low, high = RANGES[name]
    return (table[name].to_numpy(float) - (low + high) / 2) / (high - low) * np.sqrt(12)


STRENGTH = Law(
    mean=200,
    spread=38,
    straight={COUNT: -0.36, LENGTH: 0.13, TENACITY: 0.11, TWIST: 0.08, SHORT_FIBER: -0.07},
    interaction=(TENACITY, TWIST),
    bend_column=DRAFT,
    bend_at=43.0,
    bend_sign=-1,
)
HAIRINESS = Law(
    mean=2.43,
    spread=0.16,
    straight={COUNT: -0.30, MICRONAIRE: 0.18, TWIST: -0.12, LENGTH: -0.08, MATURITY: -0.07},
    interaction=(MICRONAIRE, TWIST),
    bend_column=NEPS,
    bend_at=23.5,
    bend_sign=1,
)


def true_strength(table: pd.DataFrame) -> np.ndarray:
    """Compute each lot's yarn strength, without noise.

    Parameters
    ----------
    table : DataFrame
        Lots, with the inputs that `simulate` gives.

    Returns
    -------
    ndarray
        The strength in cN.

    Examples
    --------
    >>> from millsight.data import yarn
    >>> yarn.true_strength(yarn.simulate(20)).shape
    (20,)
    """
    return STRENGTH(table)


def true_hairiness(table: pd.DataFrame) -> np.ndarray:
    """Compute each lot's yarn hairiness, without noise.

    Parameters
    ----------
    table : DataFrame
        Lots, with the inputs that `simulate` gives.

    Returns
    -------
    ndarray
        The H-value.

    Examples
    --------
    >>> from millsight.data import yarn
    >>> yarn.true_hairiness(yarn.simulate(20)).shape
    (20,)
    """
    return HAIRINESS(table)


def simulate(rows: int = 105, seed: int = 0) -> pd.DataFrame:
    """Simulate the lots of a spinning mill.

    Parameters
    ----------
    rows : int, default=105
        The number of lots.
    seed : int, default=0
        Seeds the inputs and the noise.

    Returns
    -------
    DataFrame
        One lot a row: 30 inputs, then `strength` and `hairiness`.

    Examples
    --------
    >>> from millsight.data import yarn
    >>> yarn.simulate(20).shape
    (20, 32)
    """
    check_arguments(rows, seed)
    rng = np.random.default_rng(seed)
    unit = {name: rng.random(rows) for name in _COLUMNS}
    for name, followed in REDUNDANT.items():
        unit[name] = FOLLOWED_WEIGHT * unit[followed] + OWN_WEIGHT * unit[name]
    table = pd.DataFrame(
        {name: np.round(low + (high - low) * unit[name], decimals) for name, (low, high, decimals) in _COLUMNS.items()}
    )
    for name, law, decimals in [("strength", STRENGTH, 1), ("hairiness", HAIRINESS, 2)]:
        noise = rng.normal(0, law.spread * np.sqrt(NOISE_SHARE), rows)
        table[name] = np.round(law(table) + noise, decimals)
    return table
