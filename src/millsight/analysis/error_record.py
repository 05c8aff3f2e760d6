"""The predictive distribution of a validated recipe, for its held-out rows and for the final model."""

from dataclasses import dataclass, replace

import numpy as np

from millsight.bundle.ignorance import Ignorance, fit_factors, learn_ignorance
from millsight.dataset.dataset import Dataset
from millsight.recipe.validation import Validation
from millsight.uncertainty.error_shapes import HeldOut, learn_intervals
from millsight.uncertainty.intervals import Forecast, Intervals


@dataclass(frozen=True)
class ErrorRecord:
    """What validation showed of a quantity's errors. Its rows are those of `Validation.rows`."""

    data: Dataset
    validation: Validation
    rows: HeldOut
    unknown: np.ndarray  # What each row's blanks and rare levels cost the fold's model, as `Ignorance.by_kind` gives.

    @classmethod
    def of(cls, data: Dataset, validation: Validation, parts: np.ndarray) -> "ErrorRecord":
        """`parts` splits the held-out rows, for fitting the errors' shape on some and scoring it on others."""
        unknown = []
        for fit, (train, test) in zip(validation.folds, validation.splits, strict=True):
            encoder = fit.encoder_
            codes = encoder.codes(data.X)
            needed = encoder.categorical | np.isnan(codes[test]).any(axis=0)
            unknown.append(learn_ignorance(fit.predictor_, codes[train], needed).by_kind(encoder, codes[test]))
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
        return cls(data, validation, rows, np.concatenate(unknown))

    def forecast(self, scored: np.ndarray, learned_from: np.ndarray, level: float) -> Forecast:
        """For the `scored` rows, which are of one fold, from the errors of other rows alone."""
        intervals, factors = self._learn(learned_from, level)
        rows = self.rows.take(scored)
        return Forecast(
            prediction=rows.predicted,
            intervals=intervals,
            difficulty=intervals.difficulty(rows.codes, rows.matrix, rows.predicted),
            added_variance=self.unknown[scored] @ factors,
            bounds=self.validation.folds[self.validation.fold[scored][0]].predictor_.bounds,
        )

    def final(self, level: float) -> tuple[Intervals, Ignorance]:
        """What the saved model needs, from all the errors."""
        intervals, factors = self._learn(np.ones(len(self.unknown), dtype=bool), level)
        predictor = self.validation.final.predictor_
        codes = predictor.encoder.codes(self.data.X)
        ignorance = learn_ignorance(predictor, codes, np.ones(codes.shape[1], dtype=bool))
        return intervals, ignorance.calibrated(factors, predictor.encoder, codes)

    def _learn(self, chosen: np.ndarray, level: float) -> tuple[Intervals, np.ndarray]:
        rows = self.rows.take(chosen)
        factors, errors = fit_factors(rows.errors, self.unknown[chosen])
        encoder = self.validation.final.encoder_
        product = None if self.data.products is None else self.data.products.name
        categories = tuple(j for j, name in enumerate(encoder.columns) if encoder.categorical[j] or name == product)
        in_time = self.validation.kind == "forward"
        return learn_intervals(replace(rows, errors=errors), level, categories, in_time=in_time), factors
