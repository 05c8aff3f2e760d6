"""The target as numbers or as classes, and the rows that have one."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.dataset.bounds import is_graded
from millsight.dataset.dataset import Roles
from millsight.dataset.task import Classification, Label, Regression, Task
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.names import column_remedies
from millsight.preparation.encoder import text_of
from millsight.tables.cells import spelling
from millsight.tables.settings import wrong_value
from millsight.wording import listing

MIN_ROWS = 10
MIN_RUNS = 8  # Of a designed experiment.
MIN_CLASS_ROWS = 5
MAX_LISTED_CLASSES = 12
RARE_CLASS_SHARE = 0.5  # Of several classes, one with under this share of an even split stands out.
BAD_WORDS = {"nok", "ng", "fail", "failed", "bad", "defect", "defective", "reject", "rejected", "scrap"}
BAD_WORDS |= {"notok", "nio", "n.i.o.", "ko", "faulty", "nonconforming", "ausschuss", "不合格", "不良", "次品", "불량"}
GOOD_WORDS = {"ok", "pass", "passed", "good", "accept", "accepted", "conforming", "io", "i.o.", "gut", "合格", "양품"}
AS_CLASSES = Remedy("If they are classes", "data.task", "classification")


@dataclass(frozen=True, kw_only=True)
class Target:
    """The target of the table's `rows`, as floats or as positions among the task's labels."""

    y: np.ndarray
    rows: np.ndarray
    task: Task
    findings: list[Finding]


def settle_target(column: pd.Series, roles: Roles) -> Target:
    """Text, or two distinct values, means classes unless the user says otherwise."""
    name = str(column.name)
    if roles.task not in (None, "regression", "classification"):
        raise wrong_value(
            "data.task", roles.task, allowed="regression or classification", placeholder="regression|classification"
        )
    if column.dtype.kind == "M":
        remedies = column_remedies("If they are numbers", "data.read.numbers", [name])
        raise UserError(f"The target {name!r} holds dates.", remedies)
    rows, findings = _kept_rows(column, roles.keep_classes)
    values = column.iloc[rows]
    if len(values) < (MIN_RUNS if roles.may_be_designed else MIN_ROWS):
        raise too_few_rows(len(values), name)
    _check_varies(values, has_blanks=column.hasnans)
    if _holds_classes(values, roles):
        if len(values) < MIN_ROWS:
            raise too_few_rows(len(values), name)
        y, task, finding = _classes(values, roles.defect)
        return Target(y=y, rows=rows, task=task, findings=[*findings, finding])
    if roles.defect is not None:
        raise UserError(f"The defect is a class, but the values of {name!r} are read as numbers.", [AS_CLASSES])
    y = _quantities(values)
    if roles.task is None and is_graded(y):
        message = (
            f"{name!r} holds only the whole numbers {y.min():g} to {y.max():g}. They are taken as a quantity, so a "
            "prediction can lie between two of them."
        )
        findings.append(Finding("graded_target", message, columns=(name,), remedies=(AS_CLASSES,)))
    return Target(y=y, rows=rows, task=Regression(), findings=findings)


def too_few_rows(n_rows: int, target: str) -> UserError:
    """The refusal of a table that is too short to train on."""
    return UserError(
        f"Too few rows: {n_rows} have a value of {target!r}, and validation needs {MIN_ROWS} or more, or {MIN_RUNS} "
        "runs of a designed experiment."
    )


def _kept_rows(column: pd.Series, keep_classes: tuple[str, ...]) -> tuple[np.ndarray, list[Finding]]:
    name = str(column.name)
    findings = []
    if column.hasnans:
        message = f"{column.isna().sum():,} of {len(column):,} rows have no {name!r}."
        findings.append(Finding("no_target", message, "They were left out.", columns=(name,)))
    if not keep_classes:
        return np.flatnonzero(column.notna()), findings
    labels = column.dropna().unique().tolist()
    wanted = [_find_class(typed, labels, name) for typed in keep_classes]
    rows = np.flatnonzero(column.isin(wanted))
    message = f"The scores cover only the {len(rows):,} rows whose {name!r} is one of {listing(_as_typed(wanted))}."
    remedy = Remedy("To use all rows", "data.keep_classes", ())
    return rows, [*findings, Finding("kept_classes", message, columns=(name,), remedies=(remedy,))]


def _check_varies(values: pd.Series, *, has_blanks: bool) -> None:
    name = values.name
    if values.nunique() > 1:
        return
    only = listing(_as_typed(values.unique()))
    message = f"The target {name!r} is constant, always {only}, so there is nothing to predict."
    if has_blanks:
        message += " If a blank means a pass, type a word there."
    raise UserError(message)


def _holds_classes(values: pd.Series, roles: Roles) -> bool:
    if roles.task is not None:
        return roles.task == "classification"
    is_said = roles.target in roles.categories or bool(roles.keep_classes)
    return is_said or values.dtype != float or values.nunique() == 2


def _quantities(values: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(values, errors="coerce")
    if numbers.hasnans:
        texts = values[numbers.isna()].unique()
        raise UserError(f"Regression needs numbers, but {values.name!r} holds text: {listing(texts)}.")
    return numbers.to_numpy(dtype=float)


def _classes(values: pd.Series, stated_defect: str | None) -> tuple[np.ndarray, Classification, Finding]:
    """Each row's position among the classes, the task, and which class is the defect."""
    name = str(values.name)
    counts = values.value_counts().sort_index()
    _check_class_sizes(counts, name)
    labels = counts.index.tolist()
    if stated_defect is None:
        defect, reason = _likeliest_defect(counts)
    else:
        defect = _find_class(stated_defect, labels, name)
        reason = "as you said"
    if len(labels) == 2:
        labels.sort(key=lambda label: label == defect)

    shown = listing(_as_typed([defect]))
    if reason is None:
        message = f"No class of {name!r} stands out as the defect. The explanations are for {shown}."
        remedy = Remedy("To name the defect", "data.defect", placeholder="CLASS")
    else:
        message = f"{shown} counts as the defect, {reason}: {counts[defect]:,} of {len(values):,} rows."
        remedy = Remedy("To name another", "data.defect", placeholder="CLASS")
    task = Classification(labels=_as_typed(labels), defect=labels.index(defect), has_defect=reason is not None)
    finding = Finding("defect", message, columns=(name,), remedies=(remedy,))
    return pd.Index(labels).get_indexer(values), task, finding


def _check_class_sizes(counts: pd.Series, name: str) -> None:
    rare = counts.index[counts < MIN_CLASS_ROWS]
    if len(rare):
        raise UserError(
            f"Each class of {name!r} needs {MIN_CLASS_ROWS} rows to be validated, and these have fewer: "
            f"{listing(_as_typed(rare))}. Correct or merge them.",
            [
                Remedy("To keep only the others", "data.keep_classes", placeholder="[...]"),
                Remedy("If the target is a measurement", "data.task", "regression"),
            ],
        )


def _likeliest_defect(counts: pd.Series) -> tuple[Label, str | None]:
    """A class, and why it is the defect. Without a reason, it is merely the rarest."""
    spelt = {label: spelling(text_of(label)) for label in counts.index[::-1]}  # Of equals, the last is taken.
    bad = [label for label in spelt if spelt[label] in BAD_WORDS]
    not_good = [label for label in spelt if spelt[label] not in GOOD_WORDS] or list(spelt)
    rarest = min(bad or not_good, key=counts.__getitem__)
    stands_out = len(counts) == 2 or counts[rarest] < RARE_CLASS_SHARE * counts.mean()
    if counts[rarest] == counts.min() and stands_out:
        return rarest, "as the rarest class"
    if bad or len(not_good) == 1:
        return rarest, "by its name"
    return rarest, None


def _as_typed(labels: Collection[Label]) -> tuple[Label, ...]:
    """The reader gives floats or text. Whole numbers, and True and False, get their own types back."""
    if set(labels) == {"True", "False"}:
        return tuple(label == "True" for label in labels)
    if all(isinstance(label, float) and label.is_integer() for label in labels):
        return tuple(int(label) for label in labels)
    return tuple(labels)


def _find_class(typed: str, labels: list[Label], name: str) -> Label:
    text = text_of(typed)
    loosely = spelling(text).removesuffix(".0").removeprefix("+")
    exact_fits = [label for label in labels if text_of(label) == text]
    fits = exact_fits or [label for label in labels if spelling(text_of(label)) == loosely]
    if not fits:
        classes = listing(_as_typed(labels), MAX_LISTED_CLASSES)
        raise UserError(f"{name!r} has no class {text!r}. Its classes are {classes}.")
    return fits[0]
