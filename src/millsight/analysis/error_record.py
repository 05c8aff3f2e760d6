"""The predictive distribution of a validated recipe, for its held-out rows and for the final model."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from millsight.bundle.ignorance import Ignorance, fit_factors, learn_ignorance
from millsight.dataset.dataset import Dataset
from millsight.dataset.spec import result_step
from millsight.recipe.validation import Validation
from millsight.uncertainty.error_shapes import HeldOut, learn_intervals
from millsight.uncertainty.intervals import Forecast, Intervals


@dataclass(frozen=True, kw_only=True)
class ErrorRecord:
    """What validation showed of a quantity's errors. Its rows are those of `Validation.rows`."""

    data: Dataset
    validation: Validation
    rows: HeldOut
    unknown_variances: np.ndarray  # What each row's blanks and rare levels add, as `Ignorance.by_kind` gives it.

    @classmethod
    def of(cls, data: Dataset, validation: Validation, parts: np.ndarray) -> Self:
        """`parts` splits the held-out rows, for fitting the errors' shape on some and scoring it on others."""
        encoder = validation.final.encoder_
        codes = encoder.codes(data.X.iloc[validation.rows])
        rows = HeldOut(
            codes=codes,
            matrix=encoder.expand(codes),
            predicted=validation.predicted,
            errors=data.y[validation.rows] - validation.predicted,
            folds=parts,
            groups=data.groups[validation.rows],
        )
        return cls(data=data, validation=validation, rows=rows, unknown_variances=_unknown_variances(data, validation))

    def forecast(self, scored: np.ndarray, learned_from: np.ndarray, level: float) -> Forecast:
        """For the `scored` rows, which are of one fold, from the errors of other rows alone."""
        intervals, factors = self._learn(learned_from, level)
        rows = self.rows.take(scored)
        fold = self.validation.fold[scored][0]
        return Forecast(
            prediction=rows.predicted,
            intervals=intervals,
            difficulty=intervals.difficulty(rows.codes, rows.matrix, rows.predicted),
            added_variance=self.unknown_variances[scored] @ factors,
            bounds=self.validation.folds[fold].predictor_.bounds,
            step=result_step(self.data.y[self.validation.rows[learned_from]]),
        )

    def final(self, level: float) -> tuple[Intervals, Ignorance]:
        """What the saved model needs, from all the errors."""
        every_row = np.ones(len(self.rows.errors), dtype=bool)
        intervals, factors = self._learn(every_row, level)
        predictor = self.validation.final.predictor_
        codes = predictor.encoder.codes(self.data.X)
        ignorance = learn_ignorance(predictor, codes, needed=np.ones(codes.shape[1], dtype=bool))
        return intervals, ignorance.calibrated(factors, predictor.encoder, codes)

    def _learn(self, chosen: np.ndarray, level: float) -> tuple[Intervals, np.ndarray]:
        """The intervals of a row with no unknown cell, and the factors on what unknown cells add."""
        rows = self.rows.take(chosen)
        factors, base_errors = fit_factors(rows.errors, self.unknown_variances[chosen])
        in_time = self.validation.kind == "forward"
        intervals = learn_intervals(replace(rows, errors=base_errors), level, self._categories(), in_time=in_time)
        return intervals, factors

    def _categories(self) -> tuple[int, ...]:
        """The inputs whose levels may each have errors of their own size. The product may be a number."""
        encoder = self.validation.final.encoder_
        product = None if self.data.products is None else self.data.products.name
        return tuple(j for j, name in enumerate(encoder.columns) if encoder.categorical[j] or name == product)


def _unknown_variances(data: Dataset, validation: Validation) -> np.ndarray:
    """Each held-out row's, by the model of its own fold."""
    variances = []
    for fit, (train, test) in zip(validation.folds, validation.splits, strict=True):
        encoder = fit.encoder_
        codes = encoder.codes(data.X)
        may_be_unknown = encoder.categorical | np.isnan(codes[test]).any(axis=0)
        ignorance = learn_ignorance(fit.predictor_, codes[train], needed=may_be_unknown)
        variances.append(ignorance.by_kind(encoder, codes[test]))
    return np.concatenate(variances)
