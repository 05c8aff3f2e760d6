"""The model that is saved and served: assembly, fitted recipe, calibration and the training domain."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from millsight.assembly.assembly import Assembly
from millsight.bundle.ignorance import Ignorance
from millsight.bundle.predictor import Predictor
from millsight.bundle.training_rows import TrainingRows, fingerprints
from millsight.dataset.bounds import Bounds
from millsight.errors import UserError
from millsight.explain.rules.rule_list import RuleList
from millsight.forms import Form
from millsight.portable import Portable
from millsight.preparation.encoder import Encoder, as_frame, level_of
from millsight.tables.reading import conform
from millsight.uncertainty.calibration import Calibration
from millsight.uncertainty.domain import Domain
from millsight.uncertainty.intervals import Forecast, Intervals

BLOCK_CELLS = 500_000  # Predicted at once, so that each step finds the last one's result in the cache.
BLOCK_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Bundle(Portable, tag="bundle"):
    target: str
    formats: dict[str, dict[str, Any]]  # How training read each raw column that the model needs.
    target_format: dict[str, Any]
    assembly: Assembly | None
    predictor: Predictor
    domain: Domain
    intervals: Intervals | None  # For a quantity.
    calibration: Calibration | None  # For classes.
    classes: tuple[Any, ...]  # As typed. Of two, the second is the defect.
    rules: RuleList | None
    ranges: dict[str, dict[str, Any]]  # For each raw column: `low`, `high` and `whole`, or `levels`.
    metrics: dict[str, float]  # What validation promised.
    trained_on: np.ndarray  # The training rows' distinct fingerprints.
    training_rows: TrainingRows | None = None  # Format 1 has neither of these two.
    ignorance: Ignorance | None = None

    def predict(self, X: Any, explain: bool = False, level: float | None = None) -> pd.DataFrame:
        """From raw rows: `prediction`, its interval or probabilities, and `out_of_range`, with one row a batch.

        `explain` adds `reasons` and `out_of_range_reason`.
        """
        added = self.evaluate(self.read(X), explain, level)
        if isinstance(X, pd.DataFrame) and not self.key:
            added.index = X.index
        return added

    @property
    def key(self) -> str | None:
        """The column that names each batch, when several raw rows make one."""
        return self.assembly.key if self.assembly else None

    @property
    def label_formats(self) -> dict[str, dict[str, Any]]:
        """How to read the lots, identifiers and dates that tell a new row from a training row, if a table has them."""
        formats = self.training_rows.formats if self.training_rows else {}
        return {name: formats[name] | {"optional": True} for name in formats if name not in self.formats}

    def read(self, X: Any, *, with_target: bool = False) -> pd.DataFrame:
        """Raw rows, read and assembled as in training."""
        if with_target:
            return self.assemble(conform(X, self.formats | {self.target: self.target_format}), (self.target,))
        return self.assemble(conform(X, self.formats))

    def explained_table(self, X: Any) -> pd.DataFrame:
        """The model's inputs as `predict` reads them. Unless it assembles batches, a table keeps its other columns."""
        table = self.read(X)
        if self.key or not isinstance(X, pd.DataFrame):
            return table[list(self.encoder_.columns)]
        given = as_frame(X).reset_index(drop=True)
        return pd.DataFrame(dict(given.items()) | dict(table.items()))

    def assemble(self, raw: pd.DataFrame, carry: tuple[str, ...] = ()) -> pd.DataFrame:
        return self.assembly(raw, (*carry, *self.encoder_.columns)) if self.assembly else raw

    def evaluate(self, table: pd.DataFrame, explain: bool = False, level: float | None = None) -> pd.DataFrame:
        """As `predict`, for rows that are already read and assembled."""
        if level is not None and not 0 < level < 1:
            raise UserError(f"The level of an interval is between 0 and 1, such as 0.9, not {level}.")
        codes = self.encoder_.codes(table)
        step = max(BLOCK_ROWS, BLOCK_CELLS // codes.shape[1])
        blocks = [self._added(codes[start : start + step], level) for start in range(0, len(codes) or 1, step)]
        added = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
        if explain:
            strange = codes[added["out_of_range"]]
            added["reasons"] = np.array(self.predictor.reasons(table), dtype=object)
            added["out_of_range_reason"] = np.full(len(table), "", dtype=object)
            added["out_of_range_reason"][added["out_of_range"]] = self.domain.explain_novelty(
                self.encoder_, strange, self.encoder_.expand(strange)
            )
        return pd.DataFrame(added, copy=False)

    def _added(self, codes: np.ndarray, level: float | None) -> dict[str, np.ndarray]:
        matrix = self.encoder_.expand(codes, "F")  # As pandas lays it out.
        return self.columns(codes, matrix, level) | {"out_of_range": self.domain.novelty(codes, matrix) > 1}

    def columns(self, codes: np.ndarray, matrix: np.ndarray, level: float | None = None) -> dict[str, np.ndarray]:
        if self.calibration:
            shares = self.calibration.probabilities(self.predictor(matrix))
            named = {f"probability_{label}": share for label, share in zip(self.classes, shares.T, strict=True)}
            return {"prediction": np.array(self.classes)[self.calibration.decide(shares)], **named}
        forecast = self.forecast(codes, matrix)
        lower, upper = forecast.interval(level)
        return {"prediction": forecast.prediction, "lower": lower, "upper": upper}

    def forecast(self, codes: np.ndarray, matrix: np.ndarray) -> Forecast:
        """The distribution of a quantity, for rows given as the encoder's codes and as its matrix."""
        assert self.intervals
        prediction = self.predictor(matrix)
        return Forecast(
            prediction=prediction,
            intervals=self.intervals,
            difficulty=self.intervals.difficulty(codes, matrix, prediction),
            added_variance=self.ignorance.variance(self.encoder_, codes) if self.ignorance else None,
            bounds=self.bounds,
        )

    def truth(self, table: pd.DataFrame) -> np.ndarray:
        """The target as numbers or class positions, with NaN where it is blank or not a known class."""
        if not self.classes:
            return pd.to_numeric(table[self.target], errors="coerce").to_numpy(dtype=float)
        positions = {level_of(label): k for k, label in enumerate(self.classes)}
        return np.array([positions.get(level_of(cell), np.nan) for cell in table[self.target].tolist()], dtype=float)

    def against_truth(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """For assembled rows that have a target: the truth, and the predicted quantities or probabilities."""
        truth, predicted = self.truth(table), self.predictor(self.encoder_(table))
        return (
            (truth.astype(int), self.calibration.probabilities(predicted)) if self.calibration else (truth, predicted)
        )

    def unseen(self, table: pd.DataFrame) -> np.ndarray:
        """Which assembled rows have a target and were not trained on."""
        truth = self.truth(table)
        unseen = np.isfinite(truth)
        codes = self.encoder_.codes(table[unseen])
        if self.training_rows is None:
            unseen[unseen] = ~np.isin(fingerprints(codes, truth[unseen]), self.trained_on)
        elif unseen.any():
            unseen[unseen] = ~self.training_rows.includes(codes, truth[unseen], table[unseen])
        return unseen

    @property
    def bounds(self) -> Bounds:
        """What the target can be."""
        return self.predictor.bounds

    @property
    def encoder_(self) -> Encoder:
        return self.predictor.encoder

    @property
    def form_(self) -> Form:
        return self.predictor.form

    @property
    def output_scale(self) -> str:
        return self.predictor.output_scale


def ranges_of(raw: pd.DataFrame) -> dict[str, dict[str, Any]]:
    ranges: dict[str, dict[str, Any]] = {}
    for name, column in raw.items():
        known = column.dropna()
        if pd.api.types.is_numeric_dtype(known) and len(known):
            ranges[name] = {
                "low": float(known.min()),
                "high": float(known.max()),
                "whole": bool((known % 1 == 0).all()),
            }
        else:
            ranges[name] = {"levels": tuple(sorted({level_of(cell) for cell in known.unique()}))}
    return ranges
