"""A campaign so far: what it aims at, the runs that are finished, and those under way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from millsight.advise.parsing import parse_number
from millsight.dataset.spec import Spec
from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.wording import compact, listing

MIN_RESULTS = 4
MAX_STUDIED_RESULTS = 600
SPREAD_OUT = Remedy("To plan runs that are spread out", "millsight design sample")


@dataclass(frozen=True)
class Aim:
    """To have the most, the least, or a `value`."""

    sign: int = 1
    value: float | None = None

    @classmethod
    def of(cls, aim: str | float) -> "Aim":
        """From "max", "min" or a number."""
        if aim in ("max", "min"):
            return cls(sign=1 if aim == "max" else -1)
        return cls(value=parse_number(aim, 'The aim, unless it is "max" or "min",'))

    def merit(self, results: np.ndarray) -> np.ndarray:
        """More is better."""
        return self.sign * results if self.value is None else -np.abs(results - self.value)

    def better_than(self, best: float) -> Spec:
        """The results that would beat this one."""
        if self.value is None:
            return Spec(low=best) if self.sign > 0 else Spec(high=best)
        miss = abs(best - self.value)
        return Spec(self.value - miss, self.value + miss)

    def in_words(self, target: str) -> str:
        """Such as "the most strength"."""
        if self.value is not None:
            return f"{target} of {compact(self.value)}"
        return f"the most {target}" if self.sign > 0 else f"the least {target}"


@dataclass(frozen=True)
class Other:
    """Another outcome with limits, and its result in each finished run, or NaN."""

    name: str
    spec: Spec
    results: np.ndarray

    @property
    def varies(self) -> bool:
        """Whether there is anything to learn from it."""
        return bool(np.nanmin(self.results) < np.nanmax(self.results))


@dataclass(frozen=True, kw_only=True)
class Campaign:
    """Settings have a row for each run and a column for each factor."""

    target: str
    aim: Aim
    finished: np.ndarray
    results: np.ndarray
    others: Sequence[Other]
    under_way: np.ndarray

    @property
    def merits(self) -> np.ndarray:
        """Of each finished run, or minus infinity for one that was measured outside a limit."""
        merits = self.aim.merit(self.results)
        for other in self.others:
            merits = np.where(other.spec.holds(other.results) | np.isnan(other.results), merits, -np.inf)
        return merits

    @property
    def best_so_far(self) -> np.ndarray:
        """The best result after each finished run. It is NaN until one meets the limits."""
        merits = self.merits
        is_record = merits > np.maximum.accumulate(np.r_[-np.inf, merits[:-1]])
        return pd.Series(np.where(is_record, self.results, np.nan)).ffill().to_numpy()

    def studied(self, rng: np.random.Generator) -> "Campaign":
        """Of very many finished runs, the best, and as many of the others at random."""
        if len(self.results) <= MAX_STUDIED_RESULTS:
            return self
        best, rest = np.split(np.argsort(-self.merits, kind="stable"), [MAX_STUDIED_RESULTS // 2])
        kept = np.r_[best, rng.choice(rest, MAX_STUDIED_RESULTS - len(best), replace=False)]
        kept = np.union1d(kept, [self.results.argmin(), self.results.argmax()])  # So that they still vary.
        for other in self.others:
            kept = np.union1d(kept, [np.nanargmin(other.results), np.nanargmax(other.results)])
        others = [replace(other, results=other.results[kept]) for other in self.others]
        return replace(self, finished=self.finished[kept], results=self.results[kept], others=others)


def check_results(table: pd.DataFrame, target: str, specs: Mapping[str, Spec]) -> None:
    """Refuse results that nothing can be learned from."""
    is_finished = table[target].notna()
    for name in (target, *specs):
        results = table[name][is_finished].dropna()
        if len(results) < MIN_RESULTS:
            raise UserError(
                f"Choosing the next runs takes at least {MIN_RESULTS} results, and {name!r} has {len(results)}.",
                [SPREAD_OUT],
            )
        if results.dtype != float:
            raise UserError(
                f"{name!r} holds {listing(results.astype(str).unique(), most=3)}, and a result must be a number. "
                "Score each run, for example as 1 for a pass and 0 for a fail."
            )
        is_harmless = name in specs and specs[name].holds(results.to_numpy()).all()
        if results.min() == results.max() and not is_harmless:
            raise UserError(
                f"{name!r} is constant: every run gave {compact(results.iloc[0])}, so nothing shows which way is "
                "better. Measure it more finely, or try wider ranges.",
                [SPREAD_OUT],
            )


def campaign_of(
    table: pd.DataFrame, settings: np.ndarray, *, target: str, aim: Aim, specs: Mapping[str, Spec]
) -> Campaign:
    """A row whose target is blank is under way."""
    is_finished = table[target].notna().to_numpy()
    return Campaign(
        target=target,
        aim=aim,
        finished=settings[is_finished],
        results=table[target].to_numpy(float)[is_finished],
        others=[Other(name, spec, table[name].to_numpy(float)[is_finished]) for name, spec in specs.items()],
        under_way=settings[~is_finished],
    )
