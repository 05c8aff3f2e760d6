"""The limits on several models' outcomes, judged together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from millsight.advise.goals.goal import Goal, Outlook
from millsight.bundle.joint import JointChance
from millsight.uncertainty.joint import Band
from millsight.wording import series

CHANCE = "probability_in_spec"
NEAR_RISK_RATIO = 1.5  # Of the risk that the level allows.
MIN_CHANCE = 1e-12  # So that its logarithm and its normal score are finite.


class Standing(NamedTuple):
    """How each of some candidates stands against all the limits."""

    miss: np.ndarray  # Of the interval that misses most, in its model's errors. Up to zero, the limits are met.
    prediction_miss: np.ndarray  # The same for the predictions alone.
    rough_chance: np.ndarray  # Of meeting all the limits, as if the models erred independently. It ranks candidates.


@dataclass(frozen=True)
class Demands:
    """Each model's interval must fit its limits, and those that have a level must together reach it.

    Every method takes an `Outlook` for each goal, of the same rows.
    """

    goals: Sequence[Goal]

    @property
    def level(self) -> float | None:
        """The least chance of meeting together the limits of the goals that have a level."""
        return min((goal.required_chance for goal in self.goals if goal.required_chance), default=None)

    def standing(self, outlooks: Sequence[Outlook]) -> Standing:
        """For each row."""
        pairs = list(zip(self.goals, outlooks, strict=True))
        miss = np.max([goal.interval_miss(outlook) / goal.error for goal, outlook in pairs], axis=0)
        return Standing(
            miss=self._with_joint_miss(miss, outlooks),
            prediction_miss=np.max([goal.miss(outlook.value) / goal.error for goal, outlook in pairs], axis=0),
            rough_chance=np.prod([outlook.band.probability for outlook in outlooks], axis=0),
        )

    def is_at_risk(self, outlooks: Sequence[Outlook]) -> np.ndarray:
        """Which rows need a correction."""
        is_at_risk = np.any([goal.is_at_risk(own) for goal, own in zip(self.goals, outlooks, strict=True)], axis=0)
        if any(goal.bundle.task.is_classification for goal in self.goals):  # A class passes by its threshold.
            return is_at_risk
        return self._with_joint_miss(np.where(is_at_risk, 1.0, 0.0), outlooks) > 0

    def is_near_enough(self, outlooks: Sequence[Outlook]) -> np.ndarray:
        """Which rows count as corrected though nothing can bring them to the level.

        A defect has some risk that no setting removes, so there it is enough to clear the threshold and come near.
        """
        pairs = list(zip(self.goals, outlooks, strict=True))
        level = self.level
        if level is None or not any(goal.bundle.task.is_classification for goal in self.goals):
            return np.zeros(len(outlooks[0].value), dtype=bool)
        clears_limits = np.all([Goal.interval_miss(goal, outlook) <= 0 for goal, outlook in pairs], axis=0)
        return clears_limits & (1 - self.chance(outlooks) <= NEAR_RISK_RATIO * (1 - level))

    def chance(self, outlooks: Sequence[Outlook]) -> np.ndarray:
        """Of meeting all the limits, allowing for errors that move together."""
        return self._joint([outlook.band for outlook in outlooks])

    def raw_chance(self, raw: pd.DataFrame) -> np.ndarray:
        """The same, for rows that are read, but not yet assembled."""
        return self.chance([goal.raw_outlook(raw) for goal in self.goals])

    def __str__(self) -> str:
        return series(goal.limits_in_words for goal in self.goals)

    @cached_property
    def _joint(self) -> JointChance:
        return JointChance([goal.requirement for goal in self.goals])

    @cached_property
    def _levelled(self) -> list[int]:
        return [position for position, goal in enumerate(self.goals) if goal.required_chance]

    @cached_property
    def _levelled_joint(self) -> JointChance:
        return JointChance([self.goals[position].requirement for position in self._levelled])

    def _with_joint_miss(self, miss: np.ndarray, outlooks: Sequence[Outlook]) -> np.ndarray:
        """Where every interval fits, the joint chance may still fall short. It is computed only where that may be."""
        level = self.level
        if level is None or len(self.goals) == 1:
            return miss
        bands = [outlooks[position].band for position in self._levelled]
        total_risk = np.sum([1 - band.probability for band in bands], axis=0)
        rows = np.flatnonzero((miss <= 0) & (total_risk > 1 - level))
        if len(bands) == 1 or not len(rows):
            return miss
        chance = self._levelled_joint([Band(band.low[rows], band.high[rows]) for band in bands])
        extended = miss.copy()
        extended[rows] = np.maximum(miss[rows], ndtri(level) - ndtri(chance.clip(MIN_CHANCE, 1 - MIN_CHANCE)))
        return extended
