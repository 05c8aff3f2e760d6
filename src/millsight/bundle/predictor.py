"""A fitted recipe as plain arrays. Fresh and loaded models both predict and explain through it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from millsight.dataset.bounds import Bounds
from millsight.dataset.task import Label
from millsight.explain.shapley.dispatch import attribute
from millsight.explain.shapley.game import Attribution, Game
from millsight.forms import Form, Sum
from millsight.forms.evidence import log_proba
from millsight.forms.foreign import Foreign
from millsight.portable import Portable
from millsight.preparation.encoder import Encoder
from millsight.tables.units import unit_in_name
from millsight.wording import cell, compact

COALITIONS = 256  # Sampled for each row, where no exact method applies.
REASONS_PER_ROW = 3
EFFECT_DIGITS = 3
NAMED_SCALES = ("probability", "log-odds")
SAVED_KEYS = {"n_classes": "classes", "seen_classes": "seen"}  # For the fields that the format names otherwise.


class Breakdown(NamedTuple):
    """How the model arrives at one row's score. Both series are indexed by input."""

    values: pd.Series  # The Shapley values.
    cells: pd.Series
    base: float  # The score from which the values start.


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictor(Portable, tag="predictor"):
    """The preparation of the inputs, and the model's function of them."""

    encoder: Encoder
    form: Form
    output_scale: str
    background: np.ndarray  # Codes of the training rows that stand in for an absent input.
    n_classes: int  # Zero for a quantity.
    seen_classes: np.ndarray  # The classes that the training rows held.
    bounds: Bounds = field(default_factory=Bounds)

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        """Predicted quantities, or each class's log-probability before calibration."""
        scores = self.form(matrix)
        if self.n_classes:
            return log_proba(scores, self.output_scale, self.seen_classes, self.n_classes)
        return self.bounds.clip(scores[:, 0])

    def exact_form(self) -> Form:
        """The form, with a user's estimator replaced by its arrays where they can be read."""
        parts = self.form.parts if isinstance(self.form, Sum) else (self.form,)
        if not any(isinstance(part, Foreign) for part in parts):
            return self.form
        from millsight.explain.shapley.pipelines import exact

        return exact(self.form, self.encoder.expand(self.background))

    def attribute(self, table: pd.DataFrame, among: tuple[int, ...] = ()) -> Attribution:
        """The rows' Shapley values, and the interactions of the inputs at the positions `among`."""
        background = self.encoder.expand(self.background)
        game = Game(
            rows=self.encoder(table),
            background=background,
            players=self.encoder.input_of_column,
            size=len(self.encoder.columns),
            among=np.array(among, dtype=int),
        )
        attribution = attribute(self.exact_form(), game, COALITIONS)
        base = self.form(background).mean(axis=0)
        return attribution.within(self.bounds, base)

    def breakdown(self, row: pd.DataFrame) -> Breakdown:
        """Of a table with one row. Of several classes, it is the likeliest one's score that is broken down."""
        inputs = row[list(self.encoder.columns)]
        scores = self.form(self.encoder(inputs))[0]
        values = self.attribute(inputs).values[0, :, scores.argmax()]
        base = self.bounds.clip(scores).max() - values.sum()
        return Breakdown(values=pd.Series(values, index=inputs.columns), cells=inputs.iloc[0], base=float(base))

    def reasons(self, table: pd.DataFrame, units: Sequence[str]) -> list[str]:
        """For each row, the inputs that moved its score most; of several classes, the likeliest one's score.

        `units` are those of `effect_units`.
        """
        inputs = table[list(self.encoder.columns)]
        likeliest = self.form(self.encoder(inputs)).argmax(axis=1)
        values = self.attribute(inputs).values[np.arange(len(inputs)), :, likeliest]
        rows = zip(inputs.to_numpy(dtype=object), values, likeliest, strict=True)
        return [self._reason(row_cells, row_values, units[output]) for row_cells, row_values, output in rows]

    def effect_units(self, target: str, labels: Sequence[Label], unit: str = "") -> list[str]:
        """What an effect on each of the form's outputs is measured in. `unit` is the one in the target's cells."""
        if not labels:
            return [unit or unit_in_name(target) or f"in {target}"]
        scored = self.seen_classes[1:] if len(self.seen_classes) == 2 else self.seen_classes
        scale = self.output_scale if self.output_scale in NAMED_SCALES else "score"
        return [f"in {scale} of {cell(labels[position])}" for position in scored]

    def state(self) -> dict[str, Any]:
        """The fields, under the saved format's keys."""
        return {SAVED_KEYS.get(name, name): value for name, value in super().state().items()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """The inverse of `state`."""
        names = {key: name for name, key in SAVED_KEYS.items()}
        return cls(**{names.get(key, key): value for key, value in state.items()})

    def _reason(self, cells: np.ndarray, values: np.ndarray, unit: str) -> str:
        strongest = np.argsort(-np.abs(values))[:REASONS_PER_ROW]
        parts = []
        for j in strongest:
            sign = "-" if values[j] < 0 else "+"
            effect = compact(abs(values[j]), digits=EFFECT_DIGITS)
            parts.append(f"{self.encoder.columns[j]} = {cell(cells[j])} ({sign}{effect} {unit})")
        return "; ".join(parts)
