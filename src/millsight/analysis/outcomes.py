"""What the analyses of several targets of one table show together."""

from collections.abc import Mapping, Sequence

import pandas as pd

from millsight.analysis.analysis import Analysis
from millsight.bundle.held_out_errors import correlation_of

SHOWN_METRICS = {
    "typical error": "cv_mae",
    "r2": "cv_r2",
    "roc_auc": "cv_roc_auc",
    "ppk": "ppk",
    "out-of-spec rate": "share_out_of_spec",
}


def outcome_table(analyses: Mapping[str, Analysis]) -> pd.DataFrame:
    """A row for each, given by its model's name. Columns that none of them has are left out."""
    records = []
    for model, analysis in analyses.items():
        spec = analysis.bundle.spec
        record = {"target": analysis.data.target, "model": model, "rows": len(analysis.data.y)}
        scores = {title: analysis.metrics.get(name) for title, name in SHOWN_METRICS.items()}
        records.append(record | {"specification": None if spec is None else str(spec)} | scores)
    return pd.DataFrame(records).dropna(axis="columns", how="all")


def error_correlations(analyses: Sequence[Analysis]) -> pd.DataFrame:
    """Those that the joint chance uses. For classes, a positive error is a defect that was not expected."""
    targets = pd.Index([analysis.data.target for analysis in analyses], name="target")
    errors = [analysis.bundle.held_out_errors for analysis in analyses]
    return pd.DataFrame(correlation_of(errors, columns=[0] * len(errors)), index=targets, columns=list(targets))


def share_within_all(analyses: Sequence[Analysis]) -> float | None:
    """Of the rows that have every specified result. None unless there are some, and two specifications or more."""
    passes = [
        pd.Series(analysis.bundle.spec.holds(analysis.data.y), index=analysis.data.rows)
        for analysis in analyses
        if analysis.bundle.spec is not None
    ]
    if len(passes) < 2:
        return None
    complete = pd.concat(passes, axis=1, join="inner")
    return float(complete.all(axis=1).mean()) if len(complete) else None
