"""What a run found, in plain sentences for the terminal and the page."""

import numpy as np

from millsight.analysis.analysis import Analysis
from millsight.dataset.dataset import Dataset
from millsight.evaluation.metrics import METRIC_TITLES
from millsight.evaluation.significance import weakness
from millsight.recipe.recent import RecentRecipe
from millsight.report.banner import banner, is_untested
from millsight.report.experiments import ExperimentReport
from millsight.report.tasks import task_report
from millsight.wording import number

MIN_LEVEL_SHARE = 0.05  # Of the RMSE: a smaller drift is not mentioned.
MIN_SHUFFLED_GAP = 0.05  # In R² or ROC AUC.


def verdict(analysis: Analysis) -> list[str]:
    """The banner, then how wrong the model is, then how that was measured."""
    sentences = [str(banner(analysis))]
    if is_untested(analysis):
        return [*sentences, _split(analysis), *_rows_covered(analysis)]
    report = task_report(analysis)
    if isinstance(report, ExperimentReport):
        return [*sentences, *report.score_sentences(), *report.method_sentences(), *_rows_covered(analysis)]
    if not analysis.metrics["beats_baseline"]:
        sentences += weakness(analysis.data.groups[analysis.validation.rows])
    return [
        *sentences,
        *report.score_sentences(),
        _split(analysis),
        *_shuffled_score(analysis),
        *_messages(analysis.data, "stretches"),
        *favour_sentences(analysis),
        *_rows_covered(analysis),
    ]


def _split(analysis: Analysis) -> str:
    data = analysis.data
    sentence = f"The scores come from {_test_sets(analysis)}."
    if data.group_column:
        return f"{sentence} Rows with one {data.group_column!r} stay together, so the scores hold for a new one."
    n_repeats = len(data.groups) - len(np.unique(data.groups))
    if n_repeats:
        return f"{sentence} Repeats ({n_repeats:,} rows) stay with their twins, so remembering a row earns nothing."
    return sentence


def _test_sets(analysis: Analysis) -> str:
    data = analysis.data
    kind = analysis.validation.kind
    n_folds = len(analysis.validation.splits)
    if kind == "forward":
        order = repr(data.time_column) if data.time_column else "the table"
        return f"{n_folds} later spans of {order}, each predicted from earlier rows only, as it would be in production"
    if kind != "holdout":
        return f"{n_folds} folds, each predicted by a model that was built without it"
    if data.times is None:
        return "one test set that selection and tuning never saw"
    order = f"by {data.time_column!r}" if data.time_column else "of the table"
    return f"one test set, the latest rows {order}, that selection and tuning never saw"


def _shuffled_score(analysis: Analysis) -> list[str]:
    """Where shuffled folds give a very different score: both, and which one to go by."""
    name = analysis.data.task.unitless_metric
    score = analysis.metrics[f"cv_{name}"]
    shuffled = analysis.metrics.get(f"shuffled_{name}", np.nan)
    gap = abs(shuffled - score)
    if np.isnan(gap) or gap < MIN_SHUFFLED_GAP:
        return []
    is_forward = analysis.validation.kind == "forward"
    new_rows = "future rows" if is_forward else "new lots or settings"
    both = (
        f"Expect {METRIC_TITLES[name]} {score:z.2f} on {new_rows}. "
        f"With the rows shuffled, the same model scores {shuffled:z.2f}"
    )
    if shuffled < score:
        return [f"{both}, so the score depends much on which rows are tested."]
    related = "rows made just before and after" if is_forward else "the twins or lot of"
    return [f"{both}, which is too hopeful: it then learns from {related} each row that it predicts."]


def favour_sentences(analysis: Analysis) -> list[str]:
    """What was done to follow the latest rows, if anything."""
    final = analysis.validation.final
    if not isinstance(final, RecentRecipe) or not final.favour_.n_recent:
        return _level(analysis)
    favour = final.favour_
    if favour.offsets is not None:
        offset = favour.offsets[: -favour.n_recent].mean()
        verb = "raised" if offset > 0 else "lowered"
        done = f"earlier results are {verb} to the new level, by {number(abs(offset))} on average"
    else:
        done = f"the oldest {favour.first_kept:,} rows are left out"
    change = f"The process changed for the last {favour.n_recent:,} rows"
    return [f"{change}, so {done}, which did best in forward validation.", *_level(analysis)]


def _level(analysis: Analysis) -> list[str]:
    level = analysis.validation.final.level_
    if abs(level) <= MIN_LEVEL_SHARE * analysis.metrics.get("cv_rmse", 0):
        return []
    direction = "higher" if level > 0 else "lower"
    adjusted = "raised" if level > 0 else "lowered"
    return [
        f"Lately {analysis.data.target!r} has run {direction} than its inputs explain, so predictions are {adjusted} "
        f"by {number(abs(level))}. Retrain as new rows arrive."
    ]


def _rows_covered(analysis: Analysis) -> list[str]:
    data = analysis.data
    sentences = _messages(data, "kept_classes")
    sentences += [f"{finding.message} {finding.action}" for finding in data.findings if finding.kind == "no_target"]
    n_scored = len(analysis.validation.rows)
    if n_scored < len(data.y):
        sentences.append(f"The scores cover {n_scored:,} of the {len(data.y):,} rows; the others were only trained on.")
    return sentences


def _messages(data: Dataset, kind: str) -> list[str]:
    return [finding.message for finding in data.findings if finding.kind == kind]
