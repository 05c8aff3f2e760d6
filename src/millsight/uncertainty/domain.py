"""Which rows are unlike those that the model was trained on, and why."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from millsight.portable import Portable
from millsight.preparation.encoder import UNSEEN, Encoder
from millsight.preparation.mixtures import Mixture
from millsight.uncertainty.region import LANDMARK_ROWS, Neighbours, Ranges, Region, Relations, Signals
from millsight.wording import compact

CLEAR_SHARE = 0.99  # A signal under this share of its limit is under the limit, however it is rounded.
MAX_NAMED_OUTSIDE = 5
MAX_NAMED_IN_COMBINATION = 3
MIN_NAMED_SHARE = 0.25  # Of the largest part that an input has in an unusual combination.


@dataclass(frozen=True, eq=False, kw_only=True)
class Domain(Portable, tag="domain"):
    """The training rows' region, and how far from it a row is still in range. `learn_domain` makes one."""

    region: Region
    limits: Signals
    never_blank: np.ndarray  # For each column of codes, whether a blank puts a row out of range.
    mixtures: tuple[Mixture, ...] = ()

    def novelty(self, codes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """1 for a row in range, and otherwise its largest signal over that signal's limit.

        An unseen category, or a blank where training had none, is infinitely far.
        """
        novelty = np.ones(len(codes))
        rows = np.flatnonzero(self._may_be_novel(codes, matrix))
        if len(rows):
            cells = codes[rows]
            relative = self.region.signals(cells, matrix[rows]) / self.limits
            novelty[rows] = relative.max(axis=1, initial=1)
            novelty[rows[self._new_blanks(cells).any(axis=1)]] = np.inf
        for mixture in self.mixtures:
            np.maximum(novelty, mixture.departure(codes), out=novelty)
        return novelty

    def explain_novelty(self, encoder: Encoder, codes: np.ndarray) -> list[str]:
        """For each row, which inputs put it out of range."""
        z = self.region.neighbours.standardise(encoder.expand(codes))
        excess = self.region.ranges.excess(codes) / self.limits.range_excess
        excess[self._new_blanks(codes)] = np.inf
        residuals = self.region.relations.residuals(z) / self._residual_limits
        return [
            self._missed_totals(encoder, codes[row])
            or _cells_outside(encoder, codes[row], excess[row])
            or self._unusual_combination(encoder, z[row], residuals[row])
            for row in range(len(codes))
        ]

    def state(self) -> dict[str, Any]:
        """The fields as the saved format lays them out."""
        ranges = self.region.ranges
        relations = self.region.relations
        neighbours = self.region.neighbours
        return {
            "low": ranges.low,
            "high": ranges.high,
            "reach": ranges.units,
            "centre": neighbours.centre,
            "spread": neighbours.spread,
            "bulk": np.vstack([relations.bulk_low, relations.bulk_high, relations.bulk_mean]),
            "ties": relations.residual_weights,
            "pairs": relations.n_pairs,
            "reference": neighbours.rows,
            "limits": np.array(self.limits),
            "never_blank": self.never_blank,
            "mixtures": self.mixtures,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """The inverse of `state`."""
        bulk_low, bulk_high, bulk_mean = state["bulk"]
        region = Region(
            ranges=Ranges(low=state["low"], high=state["high"], units=state["reach"]),
            relations=Relations(
                bulk_low=bulk_low,
                bulk_high=bulk_high,
                bulk_mean=bulk_mean,
                residual_weights=state["ties"],
                n_pairs=state["pairs"],
            ),
            neighbours=Neighbours(centre=state["centre"], spread=state["spread"], rows=state["reference"]),
        )
        return cls(
            region=region,
            limits=Signals(*state["limits"]),
            never_blank=state["never_blank"],
            mixtures=state.get("mixtures", ()),  # Format 1 has none.
        )

    def _may_be_novel(self, codes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """A quick test that clears most ordinary rows. One that is near a landmark needs no nearer neighbour."""
        if len(codes) < LANDMARK_ROWS:
            return np.ones(len(codes), dtype=bool)
        lowest, highest = self._fences
        is_inside = (codes >= lowest) & (codes <= highest)
        if not self.never_blank.all():
            is_inside |= np.isnan(codes) & ~self.never_blank

        z = self.region.neighbours.standardise(matrix)
        may_be_far = self.region.neighbours.squared_distance_ceilings(z) > (CLEAR_SHARE * self.limits.distance) ** 2
        may_break = self.region.relations.residuals(z) > CLEAR_SHARE * self._residual_limits
        return ~is_inside.all(axis=1) | may_be_far | may_break.any(axis=1)

    def _new_blanks(self, codes: np.ndarray) -> np.ndarray:
        return np.isnan(codes) & self.never_blank

    def _missed_totals(self, encoder: Encoder, cells: np.ndarray) -> str:
        reasons = []
        for mixture in self.mixtures:
            if mixture.departure(cells[None])[0] > 1:
                parts = ", ".join(encoder.columns[j] for j in mixture.parts)
                reasons.append(
                    f"{parts} add up to {compact(np.nansum(cells[mixture.parts]))}, not {compact(mixture.total)}"
                )
        return "; ".join(reasons)

    def _unusual_combination(self, encoder: Encoder, z: np.ndarray, residuals: np.ndarray) -> str:
        """The inputs of the relation that one row breaks most, or else those that part it from its neighbour."""
        if residuals.max(initial=0) > 1:
            by_column = self.region.relations.involvement(int(residuals.argmax()))
        else:
            by_column = self.region.neighbours.squared_gaps(z)
        by_input = np.bincount(encoder.input_of_column, by_column)
        largest = np.argsort(-by_input)[:MAX_NAMED_IN_COMBINATION]
        names = [encoder.columns[j] for j in largest if by_input[j] > MIN_NAMED_SHARE * by_input.max()]
        return f"an unusual combination of {', '.join(names)}"

    @cached_property
    def _fences(self) -> tuple[np.ndarray, np.ndarray]:
        return self.region.ranges.fences(CLEAR_SHARE * self.limits.range_excess)

    @cached_property
    def _residual_limits(self) -> np.ndarray:
        relations = self.region.relations
        is_pair = np.arange(relations.residual_weights.shape[1]) < relations.n_pairs
        return np.where(is_pair, self.limits.pair_residual, self.limits.joint_residual)


def _cells_outside(encoder: Encoder, cells: np.ndarray, excess: np.ndarray) -> str:
    """One row's cells whose excess is over its limit, the farthest first."""
    farthest = np.argsort(-excess)[:MAX_NAMED_OUTSIDE]
    return "; ".join(
        f"{encoder.columns[j]} is {_fault(cells[j], is_category=encoder.categorical[j])}"
        for j in farthest
        if excess[j] > 1
    )


def _fault(code: float, *, is_category: bool) -> str:
    if np.isnan(code):
        return "blank, as it never was in training"
    if not is_category:
        return "outside the training range"
    return "an unseen category" if code == UNSEEN else "a category too rare to learn"
