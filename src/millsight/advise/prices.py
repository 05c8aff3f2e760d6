"""What settings cost. It has no say in what is feasible."""

from collections.abc import Mapping, Sequence

import numpy as np

from millsight.advise.controls import Control
from millsight.advise.parsing import ControlSpec, parse_number, parse_specs
from millsight.bundle.ranges import Range
from millsight.errors import UserError


def parse_prices(costs: ControlSpec, ranges: Mapping[str, Range]) -> dict[str, float]:
    """The price of one unit of each column.

    >>> parse_prices("Cement=0.11", {"cement": {"low": 100, "high": 400, "whole": True}})
    {'cement': 0.11}
    """
    prices = {}
    for name, price in parse_specs(costs, ranges).items():
        if "levels" in ranges[name]:
            raise UserError(f"{name!r} is a category, so it has no price per unit. Price the amounts that go with it.")
        if price is None:
            raise UserError(f"Give the price of one unit of {name!r}, as COLUMN=PRICE.")
        prices[name] = parse_number(price, f"The price of {name!r}")
    return prices


def price_of_each(controls: Sequence[Control], prices: Mapping[str, float]) -> np.ndarray:
    """Settings times these give their cost. A control with no price is free."""
    return np.array([prices.get(control.name, 0.0) for control in controls])
