"""What drives the predictions: Shapley values, interactions, bends and the worst-predicted rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from millsight.analysis.assessment import Assessment
from millsight.bundle.predictor import COALITIONS, Predictor
from millsight.dataset.dataset import Dataset
from millsight.explain.bends import Bend, curvature, find_bend
from millsight.explain.shapley.dispatch import affordable, cost
from millsight.explain.shapley.game import Attribution
from millsight.recipe.recipe import EXPLANATION_BUDGET
from millsight.recipe.validation import Validation
from millsight.sampling import sample_rows

PAIRED = 12  # The strongest inputs, whose interactions are computed.
IMPORTANT = 8  # The strongest inputs, which are examined for a bend.
DRAWN = 6  # The strongest inputs, whose curves a report draws.
PORTION = 50
WORST = 5
FOLLOWED_SHARE = 0.005  # Of an effect's variance: a model whose curve bends less than this is straight.
VISIBLE_SHARE = 0.06  # A bend of this size is plain to see in a figure.


@dataclass(frozen=True)
class Insight:
    """Of the final model. With classes, the values are for the score of `label`, on `output_scale`."""

    cells: pd.DataFrame  # The explained rows in the user's units, indexed by row number; strongest input first.
    values: pd.DataFrame  # Their Shapley values, laid out the same way.
    base: float
    method: str
    standard_error: float  # The typical one of a value; zero for exact methods.
    output_scale: str
    label: object
    interactions: pd.DataFrame  # Mean absolute values among the strongest inputs; main effects on the diagonal.
    bends: dict[str, Bend | None]  # For the important numeric inputs, where the model and unseen rows agree.
    missed_bends: dict[str, float]  # Where unseen rows bend and the model's curve does not.
    unconfirmed_bends: dict[str, float]  # The reverse.
    worst: pd.DataFrame  # row, batch, actual, prediction, reasons: from the fold models that got them wrong.

    @property
    def importance(self) -> pd.Series:
        return self.values.abs().mean()

    @property
    def pairs(self) -> pd.DataFrame:
        """Each pair's whole interaction, strongest first."""
        a, b = np.triu_indices(len(self.interactions), 1)
        names, strength = self.interactions.columns, 2 * self.interactions.to_numpy()[a, b]
        table = pd.DataFrame({"first": names[a], "second": names[b], "strength": strength})
        return table[table.strength > 1e-9 * self.importance.max()].sort_values(
            "strength", ascending=False, ignore_index=True
        )

    def partner(self, name: str) -> str | None:
        """The input that interacts most with this one."""
        pairs = self.pairs[["first", "second"]].to_numpy().tolist()
        return next((pair[1 - pair.index(name)] for pair in pairs if name in pair), None)


def explain(data: Dataset, validation: Validation, assessment: Assessment, workers: int = 1) -> Insight:
    predictor = validation.final.predictor_
    encoder, form = predictor.encoder, predictor.exact_form()
    rows = sample_rows(len(data.y), affordable(form, len(encoder.input_of_column), EXPLANATION_BUDGET, COALITIONS)[0])
    cells = data.X.iloc[rows][list(encoder.columns)].set_axis(pd.Index(data.rows[rows] + 1, name="row"))
    if cost(form, len(encoder.input_of_column), COALITIONS) * len(rows) * len(predictor.background) < 2e8:
        workers = 1
    label = data.task.defect or 0
    output = label if len(data.task.labels) > 2 else 0
    among = tuple(range(cells.shape[1])) if cells.shape[1] <= PAIRED else ()
    found = _attribute(predictor, cells, among, workers)
    order = np.argsort(-np.abs(found.values[..., output]).mean(axis=0), kind="stable")
    paired = found
    if not among:
        among = tuple(order[:PAIRED])
        paired = _attribute(predictor, cells.iloc[:: -(-len(cells) // (2 * PORTION))], among, workers)
    names, strongest = cells.columns[list(among)], cells.columns[order]
    matrix = pd.DataFrame(np.abs(paired.with_main_effects(np.array(among))[..., output]).mean(axis=0), names, names)
    numeric = [strongest[k] for k, j in enumerate(order[:IMPORTANT]) if not encoder.categorical[j]]
    values = pd.DataFrame(found.values[..., output], cells.index, cells.columns)[strongest]
    bends: dict[str, Bend | None] = {}
    missed_bends = {}
    unconfirmed_bends = {}
    for name in numeric:
        bend = _bend(name, label, data, validation, assessment)
        at, share = curvature(cells[name].to_numpy(), values[name].to_numpy())
        bends[name] = bend if share >= FOLLOWED_SHARE else None
        if bend is not None and share < FOLLOWED_SHARE:
            missed_bends[name] = bend.at
        elif bend is None and share >= VISIBLE_SHARE and name in strongest[:DRAWN]:
            unconfirmed_bends[name] = at
    return Insight(
        cells=cells[strongest].copy(),
        values=values,
        base=float(predictor.bounds.clip(form(encoder.expand(predictor.background))[:, output].mean())),
        method=found.method,
        standard_error=float(np.sqrt(np.mean(found.variance))),
        output_scale=predictor.output_scale,
        label=data.task.labels[label] if data.task.labels else None,
        interactions=matrix.loc[strongest[:PAIRED], strongest[:PAIRED]],
        bends=bends,
        missed_bends=missed_bends,
        unconfirmed_bends=unconfirmed_bends,
        worst=_worst(data, validation, assessment),
    )


def _attribute(predictor: Predictor, cells: pd.DataFrame, among: tuple[int, ...], workers: int) -> Attribution:
    portions = (cells.iloc[start : start + PORTION] for start in range(0, len(cells), PORTION))
    parts = Parallel(workers)(delayed(predictor.attribute)(portion, among) for portion in portions)
    values, pairs = (np.concatenate([getattr(part, name) for part in parts]) for name in ("values", "pairs"))
    return Attribution(values, pairs, parts[0].method, float(np.mean([np.mean(part.variance) for part in parts])))


def _bend(name: str, label: int, data: Dataset, validation: Validation, assessment: Assessment) -> Bend | None:
    """From each fold model's partial dependence, read at its own held-out rows; for classes, of the probability."""
    x = data.X[name].to_numpy()[validation.rows]
    if not np.isfinite(x).any():
        return None
    grid, effect = np.unique(np.nanquantile(x, np.linspace(0, 1, 41))), np.zeros(len(x))
    for fold, fit in enumerate(validation.folds):
        predictor, own = fit.predictor_, validation.fold == fold
        if name in predictor.encoder.columns:
            codes = np.tile(predictor.background[:: -(-len(predictor.background) // 20)], (len(grid), 1, 1))
            codes[..., predictor.encoder.columns.index(name)] = grid[:, None]
            predicted = predictor(predictor.encoder.expand(codes.reshape(-1, codes.shape[2])))
            if data.task.labels:
                predicted = assessment.fold_calibrations[fold].probabilities(predicted)[:, label]
            curve = predicted.reshape(len(grid), -1).mean(axis=1)
            effect[own] = np.interp(x[own], grid, curve - curve.mean())
    y = data.y[validation.rows]
    residual = (y == label) - assessment.predicted[:, label] if data.task.labels else y - assessment.predicted
    return find_bend(x, effect, residual, validation.fold)


def _worst(data: Dataset, validation: Validation, assessment: Assessment) -> pd.DataFrame:
    worst = assessment.predictions.nlargest(WORST, "loss")
    rows = validation.rows[worst.index]
    reasons = [
        validation.folds[fold - 1].predictor_.reasons(data.X.iloc[[row]])[0]
        for fold, row in zip(worst.fold, rows, strict=True)
    ]
    table = worst[["row", "actual", "prediction"]].assign(reasons=reasons).reset_index(drop=True)
    if data.identifiers is not None:
        table.insert(1, "batch", data.identifiers.to_numpy()[rows])
    return table
