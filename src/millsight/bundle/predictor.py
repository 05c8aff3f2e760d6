"""A fitted recipe as plain arrays. Fresh and loaded models both predict and explain through it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.dataset.bounds import Bounds
from millsight.explain.shapley.dispatch import attribute
from millsight.explain.shapley.game import Attribution, Game
from millsight.forms import Form, Sum
from millsight.forms.evidence import log_proba
from millsight.forms.foreign import Foreign
from millsight.portable import Portable
from millsight.preparation.encoder import Encoder
from millsight.wording import cell

COALITIONS = 256
REASONS = 3


@dataclass(frozen=True, eq=False)
class Predictor(Portable, tag="predictor"):
    encoder: Encoder
    form: Form
    output_scale: str
    background: np.ndarray  # Codes of the training rows that stand in for an absent input.
    classes: int  # Zero for a quantity.
    seen: np.ndarray  # The classes that the training rows held.
    bounds: Bounds = Bounds()  # noqa: RUF009 (frozen)

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        """Predicted quantities, or the evidence for each class."""
        scores = self.form(matrix)
        if self.classes:
            return log_proba(scores, self.output_scale, self.seen, self.classes)
        return self.bounds.clip(scores[:, 0])

    def exact_form(self) -> Form:
        """The form, with a user's estimator replaced by its arrays where they can be read."""
        if not any(
            isinstance(part, Foreign) for part in (self.form.parts if isinstance(self.form, Sum) else [self.form])
        ):
            return self.form
        from millsight.explain.shapley.pipelines import exact

        return exact(self.form, self.encoder.expand(self.background))

    def attribute(self, table: pd.DataFrame, among: tuple[int, ...] = ()) -> Attribution:
        encoder = self.encoder
        background = encoder.expand(self.background)
        game = Game(
            encoder(table), background, encoder.input_of_column, len(encoder.columns), np.array(among, dtype=int)
        )
        found = attribute(self.exact_form(), game, COALITIONS)
        return found.within(self.bounds, self.form(background).mean(axis=0))

    def breakdown(self, row: pd.DataFrame) -> tuple[pd.Series, pd.Series, float]:
        """One row's Shapley values, its cells, and the score from which the values start."""
        row = row[list(self.encoder.columns)]
        scores = self.form(self.encoder(row))[0]
        values = self.attribute(row).values[0, :, scores.argmax()]
        return pd.Series(values, row.columns), row.iloc[0], float(self.bounds.clip(scores).max() - values.sum())

    def reasons(self, table: pd.DataFrame) -> list[str]:
        """For each row, the inputs that moved its score most; of several classes, the likeliest one's score."""
        table = table[list(self.encoder.columns)]
        values = self.attribute(table).values
        values = values[np.arange(len(table)), :, self.form(self.encoder(table)).argmax(axis=1)]
        return [
            "; ".join(
                f"{table.columns[j]} = {cell(cells[j])} ({row[j]:+.3g})" for j in np.argsort(-np.abs(row))[:REASONS]
            )
            for cells, row in zip(table.to_numpy(dtype=object), values, strict=True)
        ]
