"""The model that is saved and served: assembly, fitted recipe, calibration and the training domain."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from millsight.assembly.assembly import Assembly
from millsight.bundle.held_out_errors import HeldOutErrors
from millsight.bundle.ignorance import Ignorance
from millsight.bundle.practice.practice import Practice
from millsight.bundle.predictor import Predictor
from millsight.bundle.ranges import Range
from millsight.bundle.routine import Routine
from millsight.bundle.training_rows import TrainingRows, fingerprints
from millsight.dataset.bounds import Bounds
from millsight.dataset.spec import Limit, Spec, result_step, spec_of
from millsight.dataset.task import Classification, Label, Regression, Task
from millsight.errors import UserError
from millsight.explain.rules.rule_list import RuleList
from millsight.forms import Form
from millsight.portable import Portable
from millsight.preparation.encoder import Encoder, as_frame
from millsight.sampling import row_blocks
from millsight.tables.formats import Format
from millsight.tables.reading import conform
from millsight.uncertainty.calibration import Calibration
from millsight.uncertainty.causes import Causes
from millsight.uncertainty.domain import Domain
from millsight.uncertainty.intervals import Forecast, Intervals, check_level

BLOCK_CELLS = 500_000  # Predicted at once, so that each step finds the last one's result in the processor's cache.
MIN_BLOCK_ROWS = 1000


@dataclass(frozen=True, eq=False, kw_only=True)
class Bundle(Portable, tag="bundle"):
    """A trained model, which reads raw rows as training did and says how sure each prediction is.

    `millsight.train` gives one as its result's `model`, and `millsight.load` reads one from the store or a folder.
    Each parameter is also an attribute.

    Parameters
    ----------
    target : str
        The column that it predicts.
    formats : dict of str to dict
        The raw columns that it needs, each with how training read it.
    target_format : dict
        How training read the target.
    assembly : Assembly or None
        How raw rows become the model's inputs, where they are components of a batch or feed formulas.
    predictor : Predictor
        The fitted preparation and model, as plain arrays.
    domain : Domain
        Tells which rows are unlike the training rows.
    intervals : Intervals or None
        For a quantity, the distribution of the held-out errors. Its `level` is the default of `predict`.
    calibration : Calibration or None
        For classes, what turns scores into probabilities. Of two, the defect is called from its `threshold` up.
    classes : tuple
        The classes as the table wrote them, or none for a quantity. Of two, the second is the defect.
    rules : RuleList or None
        A short list of rules that mimic its decisions, if training extracted one. Print it to read it.
    ranges : dict of str to dict
        What training saw of each raw column: `low`, `high` and `whole` for a number, or `levels` for a category.
    metrics : dict of str to float
        Its scores on rows that it never saw, such as `cv_rmse` or `cv_recall`, and the baseline's.
    trained_on : ndarray
        The distinct fingerprints of the training rows.
    training_rows : TrainingRows or None, default=None
        Tells the training rows from new rows with equal cells. A model saved in format 1 has none.
    ignorance : Ignorance or None, default=None
        For a quantity, how much blanks and rare categories widen an interval. A model saved in format 1 has none.
    spec : Spec or None, default=None
        For a quantity, the `low` and `high` limits that training was given. Either may be None.
    held_out_errors : HeldOutErrors or None, default=None
        Tells how far its errors and another model's move together. A model saved in format 1 has none.
    routine : Routine or None, default=None
        What was usual for its errors, defects and main inputs. A model saved in format 1 has none.
    practice : Practice or None, default=None
        The levels, gaps, totals and recipes of the training rows, which advice keeps. Format 1 has none.
    causes : Causes or None, default=None
        For pass/fail, separate causes of the defect, if they bettered the model's held-out risks. Advice uses them.

    Attributes
    ----------
    task : Regression or Classification
        What it predicts. Its `name` is "regression" or "classification".
    inputs : tuple of str
        The inputs that it uses, after assembly and selection.
    key : str or None
        The column that names each batch, when several raw rows make one.
    bounds : Bounds
        The `low` and `high` that a predicted quantity never passes. Either may be None.
    beats_baseline : bool
        Whether validation showed it to predict better than no model.

    Examples
    --------
    `analyse_table` trains as `millsight.train` does, but records nothing.

    >>> from millsight.analysis.analysis import analyse_table
    >>> from millsight.data import nozzle
    >>> from millsight.models import LinearRegressor
    >>> model = analyse_table(nozzle.simulate(40), "flow", LinearRegressor()).bundle
    >>> model.target, model.task.name
    ('flow', 'regression')
    >>> model.metrics["cv_rmse"] < model.metrics["baseline_rmse"]
    True
    """

    target: str
    formats: dict[str, Format]
    target_format: Format
    assembly: Assembly | None
    predictor: Predictor
    domain: Domain
    intervals: Intervals | None
    calibration: Calibration | None
    classes: tuple[Label, ...]
    rules: RuleList | None
    ranges: dict[str, Range]
    metrics: dict[str, float]
    trained_on: np.ndarray
    training_rows: TrainingRows | None = None
    ignorance: Ignorance | None = None
    spec: Spec | None = None
    held_out_errors: HeldOutErrors | None = None
    routine: Routine | None = None
    practice: Practice | None = None
    causes: Causes | None = None

    def predict(
        self,
        X: pd.DataFrame | ArrayLike,
        explain: bool = False,
        level: float | None = None,
        *,
        min: Limit = None,
        max: Limit = None,
    ) -> pd.DataFrame:
        """Predict raw rows, each with its uncertainty and whether it is unlike the training rows.

        Parameters
        ----------
        X : DataFrame
            Rows with the columns in `formats`, in any order, and with any others. Cells may be blank, and numbers may
            be text as in the training file. An array's columns are named `column_1`, `column_2` and so on.
        explain : bool, default=False
            Whether to add each row's reasons, which takes longer.
        level : float, optional
            The share of results that an interval should hold, between 0 and 1. By default, training's.
        min, max : float, optional
            The limits of a quantity. Each defaults to that of `spec`.

        Returns
        -------
        DataFrame
            A row for each row of `X`, under its index. With a `key`, a row for each batch, in order of appearance.

            - `prediction`: the quantity, or the class.
            - `lower` and `upper`, for a quantity: the ends of its interval.
            - `probability_in_spec`, for a quantity with limits: the chance that the result meets them.
            - `probability_<class>`, for each class: its calibrated probability.
            - `out_of_range`: whether the row is unlike the training rows, so that the rest may not hold.
            - `reasons`, with `explain`: the three inputs that moved the prediction most, and by how much.
            - `out_of_range_reason`, with `explain`: the inputs that put the row out of range.

        Raises
        ------
        UserError
            If a column is missing or cannot be read, if `level` is not between 0 and 1, or if the limits are crossed.

        Examples
        --------
        >>> from millsight.analysis.analysis import analyse_table
        >>> from millsight.data import nozzle
        >>> from millsight.models import LinearRegressor
        >>> model = analyse_table(nozzle.simulate(40), "flow", LinearRegressor()).bundle
        >>> list(model.predict(nozzle.simulate(3, seed=1), level=0.8))
        ['prediction', 'lower', 'upper', 'out_of_range']
        >>> list(model.predict(nozzle.simulate(3, seed=1), min=0.02))
        ['prediction', 'lower', 'upper', 'probability_in_spec', 'out_of_range']
        """
        spec = self.limits(min, max)
        added = self.evaluate(self.read(X), explain=explain, level=level, spec=spec)
        if isinstance(X, pd.DataFrame) and not self.key:
            added.index = X.index
        return added

    @cached_property
    def task(self) -> Task:
        """What it predicts. Of more than two classes, the saved model does not say which was the defect."""
        if not self.classes:
            return Regression()
        return Classification(labels=self.classes, has_defect=len(self.classes) == 2)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The inputs that it uses, after assembly and selection."""
        return self.encoder_.columns

    @property
    def key(self) -> str | None:
        """The column that names each batch, when several raw rows make one."""
        return self.assembly.key if self.assembly else None

    @property
    def bounds(self) -> Bounds:
        """What the target can be."""
        return self.predictor.bounds

    @property
    def is_of_an_experiment(self) -> bool:
        """Whether its table was analysed as a designed experiment."""
        return self.intervals is not None and self.intervals.leverage is not None

    @property
    def beats_baseline(self) -> bool:
        """Whether it beat its baseline in validation."""
        return bool(self.metrics.get("beats_baseline", True))

    @property
    def label_formats(self) -> dict[str, Format]:
        """How to read the lots, identifiers and dates that tell a new row from a training row, if a table has them."""
        formats = self.training_rows.formats if self.training_rows else {}
        formats = (self.routine.formats if self.routine else {}) | formats
        return {name: formats[name] | {"optional": True} for name in formats if name not in self.formats}

    @property
    def encoder_(self) -> Encoder:
        """The preparation. Explainers look for this, `form_` and `output_scale` on any model."""
        return self.predictor.encoder

    @property
    def form_(self) -> Form:
        """The function of the prepared rows."""
        return self.predictor.form

    @property
    def output_scale(self) -> str:
        """What that function's outputs are, such as "log-odds"."""
        return self.predictor.output_scale

    def limits(self, low: Limit = None, high: Limit = None) -> Spec | None:
        """The limits that are given, with those of `spec` on a side that is not. None if there are none at all."""
        if self.classes and (low is not None or high is not None):
            raise UserError(f"{self.target!r} has classes, so it takes no limits. Each class's probability is given.")
        return spec_of(self.target, low, high, saved=self.spec)

    def read(self, X: pd.DataFrame | ArrayLike, *, with_target: bool = False) -> pd.DataFrame:
        """Raw rows, read and assembled as in training."""
        if not with_target:
            return self.assemble(conform(X, self.formats))
        raw = conform(X, self.formats | {self.target: self.target_format})
        return self.assemble(raw, carry=(self.target,))

    def assemble(self, raw: pd.DataFrame, carry: tuple[str, ...] = ()) -> pd.DataFrame:
        """The model's inputs from rows that are already read, with the columns in `carry` beside them."""
        return self.assembly(raw, (*carry, *self.inputs)) if self.assembly else raw

    def explained_table(self, X: pd.DataFrame | ArrayLike) -> pd.DataFrame:
        """The model's inputs as `predict` reads them. Unless it assembles batches, a table keeps its other columns."""
        table = self.read(X)
        if self.key or not isinstance(X, pd.DataFrame):
            return table[list(self.inputs)]
        given = as_frame(X).reset_index(drop=True)
        return pd.DataFrame(dict(given.items()) | dict(table.items()))

    def evaluate(
        self, table: pd.DataFrame, explain: bool = False, level: float | None = None, *, spec: Spec | None = None
    ) -> pd.DataFrame:
        """As `predict`, for rows that are already read and assembled. The limits are only those of this `spec`."""
        check_level(level)
        codes = self.encoder_.codes(table)
        block_rows = max(MIN_BLOCK_ROWS, BLOCK_CELLS // codes.shape[1])
        blocks = [self._evaluate_block(codes[rows], level, spec) for rows in row_blocks(len(codes), block_rows)]
        added = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
        if explain:
            is_novel = added["out_of_range"]
            novelty_reasons = np.full(len(table), "", dtype=object)
            novelty_reasons[is_novel] = self.domain.explain_novelty(self.encoder_, codes[is_novel])
            added["reasons"] = np.array(self.predictor.reasons(table, self._effect_units()), dtype=object)
            added["out_of_range_reason"] = novelty_reasons
        return pd.DataFrame(added, copy=False)

    def columns(
        self, codes: np.ndarray, matrix: np.ndarray, level: float | None = None, *, spec: Spec | None = None
    ) -> dict[str, np.ndarray]:
        """The prediction with its interval or probabilities, for rows as the encoder's codes and as its matrix."""
        if isinstance(self.task, Regression):
            forecast = self.forecast(codes, matrix)
            lower, upper = forecast.interval(level)
            columns = {"prediction": forecast.prediction, "lower": lower, "upper": upper}
            if spec is not None:
                columns["probability_in_spec"] = forecast.probability_within(*spec.ends)
            return columns
        assert self.calibration is not None
        proba = self.calibration.probabilities(self.predictor(matrix))
        decided = self.calibration.decide(proba)
        return {"prediction": self.task.decode(decided), **self.task.probability_columns(proba)}

    def forecast(self, codes: np.ndarray, matrix: np.ndarray) -> Forecast:
        """The distribution of a quantity, for rows as the encoder's codes and as its matrix."""
        assert self.intervals is not None
        prediction = self.predictor(matrix)
        return Forecast(
            prediction=prediction,
            intervals=self.intervals,
            difficulty=self.intervals.difficulty(codes, matrix, prediction),
            added_variance=self.ignorance.variance(self.encoder_, codes) if self.ignorance else None,
            bounds=self.bounds,
            step=self._result_step,
        )

    def truth(self, table: pd.DataFrame) -> np.ndarray:
        """The target as numbers or class positions, with NaN where it is blank or not a known class."""
        return self.task.encode(table[self.target])

    def against_truth(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """For assembled rows that have a target: the truth, and the predicted quantities or probabilities."""
        truth = self.truth(table)
        output = self.predictor(self.encoder_(table))
        if self.calibration is None:
            return truth, output
        return truth.astype(int), self.calibration.probabilities(output)

    def unseen(self, table: pd.DataFrame) -> np.ndarray:
        """Which assembled rows have a target and were not trained on."""
        truth = self.truth(table)
        has_target = np.isfinite(truth)
        is_unseen = np.zeros(len(table), dtype=bool)
        if has_target.any():
            is_unseen[has_target] = ~self._was_trained_on(table[has_target], truth[has_target])
        return is_unseen

    @cached_property
    def _result_step(self) -> float:
        return result_step(self.training_rows.results) if self.training_rows else 0.0

    def _effect_units(self) -> list[str]:
        unit = self.target_format.get("unit", "")
        is_share = unit == "%" and not self.target_format.get("whole_percent")
        return self.predictor.effect_units(self.target, self.classes, unit="" if is_share else unit)

    def _was_trained_on(self, table: pd.DataFrame, y: np.ndarray) -> np.ndarray:
        codes = self.encoder_.codes(table)
        if self.training_rows is None:
            return np.isin(fingerprints(codes, y), self.trained_on)
        return self.training_rows.includes(codes, y, table)

    def _evaluate_block(self, codes: np.ndarray, level: float | None, spec: Spec | None) -> dict[str, np.ndarray]:
        matrix = self.encoder_.expand(codes, order="F")  # As pandas lays it out, which spares a copy.
        columns = self.columns(codes, matrix, level, spec=spec)
        columns["out_of_range"] = self.domain.novelty(codes, matrix) > 1
        return columns
