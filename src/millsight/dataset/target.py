"""The target as numbers or as classes, and the rows that have one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from millsight.dataset.bounds import is_graded
from millsight.dataset.dataset import Roles
from millsight.dataset.task import Classification, Regression, Task
from millsight.errors import UserError
from millsight.findings import Finding
from millsight.tables.cells import spelling, text_of
from millsight.wording import listing

MIN_ROWS = 10
MIN_CLASS_ROWS = 5
BAD_WORDS = {"nok", "ng", "fail", "failed", "bad", "defect", "defective", "reject", "rejected", "scrap"}
BAD_WORDS |= {"notok", "nio", "n.i.o.", "ko", "faulty", "nonconforming", "ausschuss", "不合格", "不良", "次品", "불량"}
GOOD_WORDS = {"ok", "pass", "passed", "good", "accept", "accepted", "conforming", "io", "i.o.", "gut", "合格", "양품"}
RARE_CLASS = 0.5  # Of several classes, one with under this share of an even split stands out.


@dataclass(frozen=True)
class Target:
    y: np.ndarray
    rows: np.ndarray
    findings: list[Finding]
    task: Task = Regression()  # noqa: RUF009 (frozen)


def settle_target(column: pd.Series, roles: Roles, is_category: bool = False) -> Target:
    """Text, or two distinct values, means classes unless the user says otherwise."""
    name, findings = str(column.name), []
    if roles.task not in (None, "regression", "classification"):
        raise UserError(f"data.task must be regression or classification, not {roles.task!r}.")
    if column.dtype.kind == "M":
        raise UserError(f"The target {name!r} holds dates. If they are numbers, add data.read.numbers=[...].")
    kept = column.notna().to_numpy()
    if not kept.all():
        message = f"{(~kept).sum():,} of {len(kept):,} rows have no {name!r}."
        findings.append(Finding("no_target", message, "They were left out.", (name,)))
    if roles.keep_classes:
        wanted = [_find_class(label, column.dropna().unique().tolist(), name) for label in roles.keep_classes]
        kept = column.isin(wanted).to_numpy()
        message = (
            f"The scores cover only the {kept.sum():,} rows whose {name!r} is one of {listing(map(_typed, wanted))}."
        )
        findings.append(Finding("kept_classes", message, "To use all rows: data.keep_classes=[].", (name,)))
    values, rows = column[kept], np.flatnonzero(kept)
    if len(rows) < MIN_ROWS:
        raise UserError(f"Too few rows: {len(rows)} have a value of {name!r}, and validation needs {MIN_ROWS} or more.")
    if values.nunique() == 1:
        only, hint = _typed(values.iloc[0]), " If a blank means a pass, type a word there." * column.hasnans
        raise UserError(f"The target {name!r} is constant, always {only!r}, so there is nothing to predict.{hint}")
    named = values.dtype != float or values.nunique() == 2 or is_category or bool(roles.keep_classes)
    if roles.task == "classification" or (roles.task is None and named):
        return _classes(values, rows, roles.defect, findings)
    if roles.defect is not None:
        raise UserError(f"--defect names a class, but {name!r} is read as a number. Add data.task=classification.")
    y = pd.to_numeric(values, errors="coerce")
    if y.isna().any():
        raise UserError(f"Regression needs numbers, but {name!r} holds text: {listing(values[y.isna()].unique())}.")
    y = y.to_numpy(dtype=float)
    if roles.task is None and is_graded(y):
        message = (
            f"{name!r} holds only the whole numbers {y.min():g} to {y.max():g}. They are taken as a quantity, so a "
            "prediction can lie between two of them."
        )
        findings.append(Finding("graded_target", message, "If they are classes: data.task=classification.", (name,)))
    return Target(y, rows, findings)


def _classes(values: pd.Series, rows: np.ndarray, named: str | None, findings: list[Finding]) -> Target:
    name, counts = str(values.name), values.value_counts().sort_index()
    if len(rare := counts.index[counts < MIN_CLASS_ROWS]):
        raise UserError(
            f"Each class of {name!r} needs {MIN_CLASS_ROWS} rows to be validated, and these have fewer: "
            f"{listing(map(_typed, rare))}. Correct or merge them, or list the others in data.keep_classes=[...]. "
            "If the target is a measurement, add data.task=regression."
        )
    labels = counts.index.tolist()
    if named is not None:
        defect, reason = _find_class(named, labels, name), "as you said"
    else:
        defect, reason = _likeliest_defect(counts)
    if len(labels) == 2:
        labels.sort(key=lambda label: label == defect)
    if reason:
        message = f"{_typed(defect)!r} counts as the defect, {reason}: {counts[defect]:,} of {len(values):,} rows."
        finding = Finding("defect", message, "To name another: --defect CLASS.", (name,))
    else:
        message = f"No class of {name!r} stands out as the defect. The explanations are for {_typed(defect)!r}."
        finding = Finding("defect", message, "To name the defect: --defect CLASS.", (name,))
    classes = [label == "True" for label in labels] if set(labels) == {"True", "False"} else labels
    if values.dtype == float and all(label.is_integer() for label in labels):
        classes = list(map(int, labels))
    return Target(
        y=pd.Index(labels).get_indexer(values),
        rows=rows,
        findings=[*findings, finding],
        task=Classification(labels=tuple(classes), defect=labels.index(defect), has_defect=bool(reason)),
    )


def _likeliest_defect(counts: pd.Series) -> tuple[Any, str]:
    """A class, and why it is the defect. Without a reason, it is merely the rarest."""
    names = {label: spelling(text_of(label)) for label in counts.index[::-1]}
    bad = [label for label, name in names.items() if name in BAD_WORDS]
    not_good = [label for label, name in names.items() if name not in GOOD_WORDS] or list(names)
    rarest = min(bad or not_good, key=counts.__getitem__)
    if counts[rarest] == counts.min() and (len(counts) == 2 or counts[rarest] < RARE_CLASS * counts.mean()):
        return rarest, "as the rarest class"
    return rarest, "by its name" if bad or len(not_good) == 1 else ""


def _typed(label: Any) -> Any:
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _find_class(wanted: Any, labels: list[Any], name: str) -> Any:
    text = text_of(wanted)
    fits = [label for label in labels if text_of(label) == text] or [
        label for label in labels if spelling(text_of(label)) == spelling(text).removesuffix(".0").removeprefix("+")
    ]
    if not fits:
        raise UserError(f"{name!r} has no class {text!r}. Its classes are {listing(map(_typed, labels), 12)}.")
    return fits[0]
