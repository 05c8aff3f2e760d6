"""What drives the predictions: Shapley values, interactions, bends and the worst-predicted rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from millsight.analysis.held_out_bends import compare_bends, measured_bend
from millsight.analysis.scores import Assessment
from millsight.bundle.predictor import COALITIONS, Predictor
from millsight.dataset.dataset import Dataset
from millsight.dataset.task import Label
from millsight.explain.bends import Bend
from millsight.explain.shapley.dispatch import affordable, cost
from millsight.explain.shapley.game import Attribution
from millsight.recipe.recipe import EXPLANATION_BUDGET
from millsight.recipe.validation import Validation
from millsight.sampling import evenly_spaced, row_blocks, sample_rows

INTERACTION_INPUTS = 12  # The strongest, whose interactions are computed.
INTERACTION_ROWS = 100  # Where there are more inputs than that, and so a second pass.
BEND_INPUTS = 8  # The strongest, which are examined for a bend.
WORST_ROWS = 5
ROWS_PER_JOB = 50
MIN_NANOSECONDS_FOR_POOL = 2e8
ROUND_OFF_SHARE = 1e-9  # Of the strongest input's effect: a weaker interaction is none.


@dataclass(frozen=True, kw_only=True)
class Insight:
    """Of the final model. With classes, the values are for the score of `label`, on `output_scale`."""

    cells: pd.DataFrame  # The explained rows in the user's units, indexed by row number; strongest input first.
    values: pd.DataFrame  # Their Shapley values, laid out the same way.
    base: float  # The output from which each row's values start.
    method: str
    standard_error: float  # The typical one of a value; zero for exact methods.
    output_scale: str
    label: Label | None
    interactions: pd.DataFrame  # Mean absolute values among the strongest inputs; main effects on the diagonal.
    bends: dict[str, Bend | None]  # For the important numeric inputs, where the model and unseen rows agree.
    missed_bends: dict[str, float]  # Where unseen rows bend and the model's curve does not.
    unconfirmed_bends: dict[str, float]  # The reverse.
    worst: pd.DataFrame  # row, batch, actual, prediction, reasons: from the fold models that got them wrong.

    @property
    def importance(self) -> pd.Series:
        """Each input's mean absolute Shapley value, strongest first."""
        return self.values.abs().mean()

    @property
    def pairs(self) -> pd.DataFrame:
        """Each pair's whole interaction, strongest first."""
        first, second = np.triu_indices(len(self.interactions), 1)
        names = self.interactions.columns
        strength = 2 * self.interactions.to_numpy()[first, second]  # The matrix holds half on each side.
        table = pd.DataFrame({"first": names[first], "second": names[second], "strength": strength})
        is_real = table.strength > ROUND_OFF_SHARE * self.importance.max()
        return table[is_real].sort_values("strength", ascending=False, ignore_index=True)


def strongest_partners(pairs: pd.DataFrame) -> dict[str, str]:
    """For each input in a table like `Insight.pairs`, the one that interacts most with it."""
    partners: dict[str, str] = {}
    for first, second in zip(pairs["first"], pairs["second"], strict=True):
        partners.setdefault(first, second)
        partners.setdefault(second, first)
    return partners


def explain(data: Dataset, validation: Validation, assessment: Assessment, workers: int = 1) -> Insight:
    """Explain the final model on as many of its training rows as the budget allows."""
    predictor = validation.final.predictor_
    encoder = predictor.encoder
    form = predictor.exact_form()
    output = data.task.explained_output

    n_columns = len(encoder.input_of_column)
    n_rows, _ = affordable(form, n_columns, EXPLANATION_BUDGET, COALITIONS)
    cells = _sample_cells(data, list(encoder.columns), most=n_rows)
    nanoseconds = cost(form, n_columns, COALITIONS) * len(cells) * len(predictor.background)
    explainer = _Explainer(predictor, output, workers=1 if nanoseconds < MIN_NANOSECONDS_FOR_POOL else workers)
    attribution, values, interactions = explainer.explain(cells)

    categories = np.array(encoder.columns)[encoder.categorical].tolist()
    numbers = [name for name in values.columns[:BEND_INPUTS] if name not in categories]
    if data.experiment is not None:  # A polynomial through a few levels has no threshold to find.
        numbers = []
    measured = {name: measured_bend(name, data=data, validation=validation, assessment=assessment) for name in numbers}
    bends = compare_bends(measured, cells=cells, values=values)

    mean_output = form(encoder.expand(predictor.background))[:, output].mean()
    return Insight(
        cells=cells[values.columns].copy(),
        values=values,
        base=float(predictor.bounds.clip(mean_output)),
        method=attribution.method,
        standard_error=float(np.sqrt(np.mean(attribution.variance))),
        output_scale=predictor.output_scale,
        label=data.task.explained_label,
        interactions=interactions,
        bends=bends.agreed,
        missed_bends=bends.missed,
        unconfirmed_bends=bends.unconfirmed,
        worst=_worst_rows(data, validation, assessment),
    )


@dataclass(frozen=True)
class _Explainer:
    """Computes the Shapley values of one of a predictor's outputs."""

    predictor: Predictor
    output: int
    workers: int

    def explain(self, cells: pd.DataFrame) -> tuple[Attribution, pd.DataFrame, pd.DataFrame]:
        """The attribution, and its values and mean interactions as tables with the strongest input first."""
        n_inputs = cells.shape[1]
        is_narrow = n_inputs <= INTERACTION_INPUTS
        among = tuple(range(n_inputs)) if is_narrow else ()
        attribution = self._attribute(cells, among)
        values = attribution.values[..., self.output]
        order = np.argsort(-np.abs(values).mean(axis=0), kind="stable")

        paired = attribution
        if not is_narrow:  # Only now is it known which inputs are the strongest.
            among = tuple(order[:INTERACTION_INPUTS])
            paired = self._attribute(cells.iloc[evenly_spaced(len(cells), most=INTERACTION_ROWS)], among)
        sizes = np.abs(paired.with_main_effects(np.array(among))[..., self.output]).mean(axis=0)
        names = cells.columns[list(among)]
        interactions = pd.DataFrame(sizes, index=names, columns=names)

        strongest = cells.columns[order]
        top = strongest[:INTERACTION_INPUTS]
        table = pd.DataFrame(values, index=cells.index, columns=cells.columns)
        return attribution, table[strongest], interactions.loc[top, top]

    def _attribute(self, cells: pd.DataFrame, among: tuple[int, ...]) -> Attribution:
        parts = Parallel(self.workers)(
            delayed(self.predictor.attribute)(cells.iloc[rows], among) for rows in row_blocks(len(cells), ROWS_PER_JOB)
        )
        return Attribution(
            values=np.concatenate([part.values for part in parts]),
            pairs=np.concatenate([part.pairs for part in parts]),
            method=parts[0].method,
            variance=float(np.mean([np.mean(part.variance) for part in parts])),
        )


def _sample_cells(data: Dataset, inputs: list[str], *, most: int) -> pd.DataFrame:
    rows = sample_rows(len(data.y), most)
    row_numbers = pd.Index(data.rows[rows] + 1, name="row")
    return data.X.iloc[rows][inputs].set_axis(row_numbers)


def _worst_rows(data: Dataset, validation: Validation, assessment: Assessment) -> pd.DataFrame:
    worst = assessment.predictions.nlargest(WORST_ROWS, "loss")
    rows = validation.rows[worst.index]
    reasons = []
    for row, fold in zip(rows, validation.fold[worst.index], strict=True):
        predictor = validation.folds[fold].predictor_
        reasons += predictor.reasons(data.X.iloc[[row]], predictor.effect_units(data.target, data.task.labels))
    table = worst[["row", "actual", "prediction"]].assign(reasons=reasons).reset_index(drop=True)
    if data.identifiers is not None:
        table.insert(1, "batch", data.identifiers.to_numpy()[rows])
    return table
