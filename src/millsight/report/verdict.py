"""What a run found, in plain sentences for the terminal and the page."""

import numpy as np

from millsight.analysis.analysis import Analysis
from millsight.evaluation.significance import weakness
from millsight.report.banner import banner, defect_calls, is_untested
from millsight.report.drivers import drivers as drivers
from millsight.report.wording import METRICS
from millsight.wording import cell, number, percent

NOTABLE_LEVEL = 0.05  # Of the RMSE.
SHUFFLED_GAP = 0.05  # In R² or ROC AUC.


def verdict(analysis: Analysis) -> list[str]:
    """The banner, then how wrong the model is, then how that was measured."""
    if is_untested(analysis):
        return [str(banner(analysis)), _split(analysis), *_rows_covered(analysis)]
    scores = _classes(analysis) if analysis.data.task.labels else _quantities(analysis)
    weak = [] if analysis.metrics["beats_baseline"] else weakness(analysis.data.groups[analysis.validation.rows])
    return [
        str(banner(analysis)),
        *weak,
        *scores,
        _split(analysis),
        *_other_splits(analysis),
        *_level(analysis),
        *_rows_covered(analysis),
    ]


def _score(metrics: dict[str, float], name: str) -> str:
    """With its standard error, to as many decimals."""
    value, error = metrics[f"cv_{name}"], metrics.get(f"cv_{name}_se", np.nan)
    shown = number(value) if name in ("mae", "rmse", "brier") else f"{value:.3f}"
    if not np.isfinite(error):
        return shown
    decimals = len(shown.partition(".")[2])
    return f"{shown} ± {error:.2g}" if "e" in shown else f"{shown} ± {error:,.{decimals}f}"


def _quantities(analysis: Analysis) -> list[str]:
    metrics, target = analysis.metrics, analysis.data.target
    own, other = metrics["cv_mae"], metrics["baseline_mae"]
    change = f": {percent(abs(1 - own / other))} {'less' if own < other else 'more'} error" if other else ""
    others = f" and RMSE {_score(metrics, 'rmse')}"
    if "cv_mape" in metrics:
        others = f", RMSE {_score(metrics, 'rmse')} and MAPE {number(metrics['cv_mape'])}%"
    sentences = [
        f"A prediction of {target!r} is typically off by {_score(metrics, 'mae')}, against {number(other)} for the "
        f"baseline{change}.",
        f"R² is {_score(metrics, 'r2')}{others} (± is one standard error).",
    ]
    if "cv_mape" not in metrics:
        sentences.append("MAPE is left out: the target touches or crosses zero, where percentage errors mean nothing.")
    assert analysis.assessment.intervals
    promised = f"The {100 * analysis.assessment.intervals.level:g}% intervals"
    if "cv_coverage" not in metrics:
        return [*sentences, f"{promised} were set on the one test set, so their coverage is unchecked."]
    held = f"held the true value in {percent(metrics['cv_coverage'])} of unseen rows"
    return [
        *sentences,
        f"{promised} {held}, and are {number(metrics['cv_interval_width'])} wide on average.",
    ]


def _classes(analysis: Analysis) -> list[str]:
    data, metrics = analysis.data, analysis.metrics
    defect = data.task.defect
    assert defect is not None
    real, called = defect_calls(analysis)
    caught, false = int(np.sum(real & called)), int(np.sum(~real & called))
    when = "By the likeliest class"
    if len(data.task.labels) == 2:
        when = f"With the alarm at a probability of about {metrics['threshold']:.2g}"
    sentences = [
        f"{cell(data.task.labels[defect])!r} counts as the defect: {percent(np.mean(data.y == defect))} of the rows.",
        f"{when}, the model catches {_of(caught, real.sum(), 'defects')}, and raises a false alarm on "
        f"{_of(false, np.sum(~real), 'other rows')}.",
    ]
    if not data.task.has_defect:
        sentences = []
    if len(data.task.labels) > 2:
        sentences.append(
            f"It names the right one of {len(data.task.labels)} classes for {percent(metrics['cv_accuracy'])} of rows, "
            f"against {percent(metrics['baseline_accuracy'])} for the baseline."
        )
    elif called.any():
        sentences[-1] += f" Of its alarms, {percent(caught / called.sum())} are real."
    if analysis.validation.kind == "forward" and len(analysis.validation.splits) > 1 and data.task.has_defect:
        sentences += _lately(analysis.validation.fold, real, called)
    return [
        *sentences,
        f"ROC AUC is {_score(metrics, 'roc_auc')} against the baseline's {metrics['baseline_roc_auc']:.3f}, and the "
        f"Brier score (lower is better) {_score(metrics, 'brier')} against {number(metrics['baseline_brier'])} "
        "(± is one standard error).",
    ]


def _lately(fold: np.ndarray, real: np.ndarray, called: np.ndarray) -> list[str]:
    """Catches pooled over time can all be early ones, while the saved model is most like the last."""
    silent, last = fold > fold[called].max(initial=0), fold == fold.max()
    if called.any() and real[silent].any():
        spans = len(np.unique(fold[silent]))
        return [
            f"Do not count on that: it raised no alarm at all in the latest {f'{spans} spans' if spans > 1 else 'span'}"
            f", and missed every defect there ({real[silent].sum():,})."
        ]
    if not (called.any() and real[last].any()):
        return []
    return [
        f"In the latest span alone it catches {_of(np.sum(real & called & last), real[last].sum(), 'defects')}, with "
        f"a false alarm on {_of(np.sum(~real & called & last), np.sum(~real & last), 'other rows')}."
    ]


def _of(count: int, total: int, what: str) -> str:
    return f"{count:,} of {total:,} {what}" + (f" ({percent(count / total)})" if total else "")


def _split(analysis: Analysis) -> str:
    data, validation = analysis.data, analysis.validation
    folds, clock = len(validation.splits), repr(data.time_column) if data.time_column else "the table"
    if validation.kind == "forward":
        how = f"{folds} later spans of {clock}, each predicted from earlier rows only, as it would be in production"
    elif validation.kind == "holdout":
        how = "one test set" + (
            f", the latest rows {'by' if data.time_column else 'of'} {clock}," if data.times is not None else ""
        )
        how += " that selection and tuning never saw"
    else:
        how = f"{folds} folds, each predicted by a model that was built without it"
    sentence = f"The scores come from {how}."
    if data.group_column:
        return f"{sentence} Rows with one {data.group_column!r} stay together, so the scores hold for a new one."
    if repeats := len(data.groups) - len(np.unique(data.groups)):
        return f"{sentence} Repeats ({repeats:,} rows) stay with their twins, so remembering a row earns nothing."
    return sentence


def _other_splits(analysis: Analysis) -> list[str]:
    """Where another way of splitting the rows gives a very different score, both, and which one to go by."""
    sentences = [finding.message for finding in analysis.data.findings if finding.kind == "stretches"]
    name = "roc_auc" if analysis.data.task.labels else "r2"
    found = analysis.metrics[f"cv_{name}"]
    shuffled = analysis.metrics.get(f"shuffled_{name}", np.nan)
    if not abs(shuffled - found) >= SHUFFLED_GAP:
        return sentences
    is_forward = analysis.validation.kind == "forward"
    expected = f"Expect {METRICS[name]} {found:z.2f} on {'future rows' if is_forward else 'new lots or settings'}."
    other = f"With the rows shuffled, the same model scores {shuffled:z.2f}"
    if shuffled < found:
        return [f"{expected} {other}, so the score depends much on which rows are tested.", *sentences]
    seen = "rows made just before and after" if is_forward else "the twins or lot of"
    return [
        f"{expected} {other}, which is too hopeful: it then learns from {seen} each row that it predicts.",
        *sentences,
    ]


def _level(analysis: Analysis) -> list[str]:
    level = analysis.validation.final.level_
    if abs(level) <= NOTABLE_LEVEL * analysis.metrics.get("cv_rmse", 0):
        return []
    return [
        f"Lately {analysis.data.target!r} has run {'higher' if level > 0 else 'lower'} than its inputs explain, so "
        f"predictions are {'raised' if level > 0 else 'lowered'} by {number(abs(level))}. Retrain as new rows arrive."
    ]


def _rows_covered(analysis: Analysis) -> list[str]:
    data, scored = analysis.data, len(analysis.validation.rows)
    sentences = [finding.message for finding in data.findings if finding.kind == "kept_classes"]
    sentences += [f"{found.message} {found.action}" for found in data.findings if found.kind == "no_target"]
    if scored < len(data.y):
        sentences.append(f"The scores cover {scored:,} of the {len(data.y):,} rows; the others were only trained on.")
    return sentences
