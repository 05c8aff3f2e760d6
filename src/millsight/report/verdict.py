"""What a run found, in plain sentences for the terminal and the page."""

import numpy as np

from millsight.recipe.analysis import Analysis
from millsight.report.wording import METRICS, cell, number, percent, series

SHUFFLED_GAP = 0.05  # In R² or ROC AUC.
STEADY = 0.8  # The share of folds that must select an input.
NOTABLE_PAIR = 0.05  # Of the strongest input's mean effect.


def verdict(analysis: Analysis) -> list[str]:
    """Whether the model is fit to use, then how wrong it is, then how that was measured."""
    scores = _classes(analysis) if analysis.data.classes else _quantities(analysis)
    return [_fitness(analysis), *scores, _split(analysis), *_shuffled(analysis), *_rows_covered(analysis)]


def drivers(analysis: Analysis) -> list[str]:
    """What the model leans on."""
    sentences = [*_strongest(analysis), *_bends(analysis), *_pair(analysis), *_selection(analysis)]
    if members := getattr(analysis.validation.final.model_, "members_", None):
        shares = (f"{name} ({percent(members[name])})" for name in sorted(members, key=members.get, reverse=True))
        sentences.append(f"The blend holds {series(shares, len(members))}.")
    for method, report in analysis.rules.items():
        sentences.append(f"{method}: {report.verdict}" if len(analysis.rules) > 1 else report.verdict)
    if not analysis.metrics["beats_baseline"]:
        sentences.insert(0, "Since the model does not beat the baseline, what it leans on may be noise.")
    return sentences


def baseline_name(analysis: Analysis) -> str:
    guess = "the usual class shares" if analysis.data.classes else "the average"
    category = analysis.data.baseline
    return guess if category is None else f"{guess} for each {category.name!r}"


def _fitness(analysis: Analysis) -> str:
    baseline, metrics = f"the baseline ({baseline_name(analysis)})", analysis.metrics
    if metrics["beats_baseline"]:
        return f"Fit to use: on rows that it never saw, the model beats {baseline} by more than chance."
    return f"Not fit to use: on rows that it never saw, the model does not beat {baseline} by more than chance."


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
    mape = f" and MAPE {number(metrics['cv_mape'])}%" if "cv_mape" in metrics else ""
    sentences = [
        f"A prediction of {target!r} is typically off by {_score(metrics, 'mae')}, against {number(other)} for the "
        f"baseline{change}.",
        f"R² is {_score(metrics, 'r2')}, RMSE {_score(metrics, 'rmse')}{mape} (± is one standard error).",
    ]
    if not mape:
        sentences.append("MAPE is left out: the target touches or crosses zero, where percentage errors mean nothing.")
    assert analysis.assessment.intervals
    promised = f"The {100 * analysis.assessment.intervals.level:g}% intervals"
    if "cv_coverage" not in metrics:
        return [*sentences, f"{promised} were set on the one test set, so their coverage is unchecked."]
    held = f"held the true value in {percent(metrics['cv_coverage'])} of unseen rows"
    return [
        *sentences,
        f"{promised} {held}, and reach {number(metrics['cv_interval_width'] / 2)} either way on average.",
    ]


def _classes(analysis: Analysis) -> list[str]:
    data, metrics, decided = analysis.data, analysis.metrics, analysis.assessment.decided
    y = data.y[analysis.validation.rows]
    defect = int(np.bincount(data.y).argmin()) if data.defect is None else data.defect
    real, called = y == defect, decided == defect
    caught, false = int(np.sum(real & called)), int(np.sum(~real & called))
    when = "By the likeliest class"
    if len(data.classes) == 2:
        when = f"With the alarm at a probability of about {metrics['threshold']:.2g}"
    sentences = [
        f"{data.classes[defect]!r} counts as the defect: {percent(np.mean(data.y == defect))} of the rows.",
        f"{when}, the model catches {_of(caught, real.sum())} defects, and raises a false alarm on "
        f"{_of(false, np.sum(~real))} other rows.",
    ]
    if len(data.classes) > 2:
        sentences.append(
            f"It names the right one of {len(data.classes)} classes for {percent(metrics['cv_accuracy'])} of rows, "
            f"against {percent(metrics['baseline_accuracy'])} for the baseline."
        )
    elif called.any():
        sentences.append(f"Of its alarms, {percent(caught / called.sum())} are real.")
    return [
        *sentences,
        f"ROC AUC is {_score(metrics, 'roc_auc')} against the baseline's {metrics['baseline_roc_auc']:.3f}, and the "
        f"Brier score (lower is better) {_score(metrics, 'brier')} against {number(metrics['baseline_brier'])} "
        "(± is one standard error).",
    ]


def _of(count: int, total: int) -> str:
    return f"{count:,} of {total:,}" + (f" ({percent(count / total)})" if total else "")


def _split(analysis: Analysis) -> str:
    data, validation = analysis.data, analysis.validation
    folds, clock = len(validation.splits), repr(data.time_column) if data.time_column else "time"
    if validation.kind == "forward":
        how = f"{folds} later spans of {clock}, each predicted from earlier rows only, as it would be in production"
    elif validation.kind == "holdout":
        how = "one test set" + (f", the latest rows by {clock}," if data.times is not None else "")
        how += " that selection and tuning never saw"
    else:
        how = f"{folds} folds, each predicted by a model that was built without it"
    sentence = f"The scores come from {how}."
    if data.group_column:
        return f"{sentence} Rows with one {data.group_column!r} stay together, so the scores hold for a new one."
    if repeats := len(data.groups) - len(np.unique(data.groups)):
        return f"{sentence} Repeats ({repeats:,} rows) stay with their twins, so remembering a row earns nothing."
    return sentence


def _shuffled(analysis: Analysis) -> list[str]:
    metrics, name = analysis.metrics, "roc_auc" if analysis.data.classes else "r2"
    claimed, found = metrics.get(f"shuffled_{name}", np.nan), metrics[f"cv_{name}"]
    if not abs(claimed - found) >= SHUFFLED_GAP:
        return []
    why = ": they let a model see rows from the same lot or time" if claimed > found else ""
    return [f"Shuffled folds would have claimed {METRICS[name]} {claimed:.2f} instead of {found:.2f}{why}."]


def _rows_covered(analysis: Analysis) -> list[str]:
    data, scored = analysis.data, len(analysis.validation.rows)
    sentences = [finding.message for finding in data.findings if finding.kind == "kept_classes"]
    sentences += [f"{found.message} {found.action}" for found in data.findings if found.kind == "no_target"]
    if scored < len(data.y):
        sentences.append(f"The scores cover {scored:,} of the {len(data.y):,} rows; the others were only trained on.")
    return sentences


def _strongest(analysis: Analysis) -> list[str]:
    importance = analysis.insight.importance
    if not importance.sum() > 0:
        return ["No input moves the prediction: the model gives every row the same answer."]
    shares = importance / importance.sum()
    shown = shares[(shares >= 0.1 * shares.max())].head(5)
    named = series(f"{name!r} ({percent(share)})" for name, share in shown.items())
    return [f"What matters most, by share of the model's effects: {named}."]


def _bends(analysis: Analysis) -> list[str]:
    insight = analysis.insight
    what = f"the chance of {cell(insight.label)!r}" if analysis.data.classes else "the prediction"
    found = [f"With {name!r}, {what} {bend}." for name, bend in insight.bends.items() if bend]
    return found[:3] or (["No important input shows a clear bend or threshold."] if insight.bends else [])


def _pair(analysis: Analysis) -> list[str]:
    insight = analysis.insight
    if len(insight.importance) < 2 or not insight.importance.max() > 0:
        return []
    pairs = insight.pairs
    share = pairs.strength[0] / insight.importance.max() if len(pairs) else 0.0
    if share < NOTABLE_PAIR:
        return ["No two inputs interact much: their effects add up."]
    return [
        f"{pairs['first'][0]!r} and {pairs['second'][0]!r} interact most: the effect of one depends on the other, by "
        f"{percent(share)} of the strongest input's effect."
    ]


def _selection(analysis: Analysis) -> list[str]:
    final, table = analysis.validation.final, analysis.stability
    if final.selector is None:
        return []
    if final.selection_.fell_back:
        return ["The selector chose no input, so all of them were kept."]
    kept = f"The selector kept {len(final.encoder_.columns):,} of {analysis.data.X.shape[1]:,} inputs"
    if table is None:
        return [f"{kept}; one split cannot say how steady that choice is."]
    chosen = table[table.selected]
    shaky = chosen[chosen.share_of_folds < STEADY]
    steady = len(chosen) - len(shaky) if len(shaky) else "all"
    sentences = [f"{kept}, and chose {steady} of those again in at least {percent(STEADY)} of the folds."]
    swapped = shaky[(shaky.share_with_stand_ins > shaky.share_of_folds)]
    if len(swapped):
        pairs = (f"{row.stand_ins.split('; ')[0]!r} for {row.input!r}" for row in swapped.itertuples())
        sentences.append(f"Near-duplicates can stand in for one another, such as {series(pairs, 2)}.")
    return sentences
