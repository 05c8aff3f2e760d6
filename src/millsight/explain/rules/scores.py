"""Whether rules hold on new rows, judged by the rules that each outer fold found without its held-out rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import bdtrc

from millsight.explain.rules.conditions import as_levels
from millsight.explain.rules.rule_list import Rule, RuleList
from millsight.preparation.encoder import as_frame

MIN_OVERLAP = 0.5  # The share of their joint rows that two rules must both cover, to count as the same.
MIN_HELD_OUT_ROWS = 5
ALPHA = 0.05  # Shared among the rules of a list.

FoldRules = tuple[RuleList, np.ndarray]  # A fold's own list, and the positions of its held-out rows.


@dataclass(frozen=True, eq=False, kw_only=True)
class RuleReport:
    """Precision is the share of covered rows that are defects, and coverage the share of defects that are covered."""

    table: pd.DataFrame
    by_product: pd.DataFrame | None
    metrics: dict[str, float]
    verdict: str


@dataclass(frozen=True, eq=False, kw_only=True)
class _HeldOut:
    """What the folds' lists say of their held-out rows."""

    is_tested: np.ndarray  # (rows,): whether any fold holds the row out.
    is_caught: np.ndarray  # (rows,): whether its fold's list covers it.
    matches: np.ndarray  # (final rules, rows): whether the rule's recurrence in its fold covers it.
    recurrences: np.ndarray  # (final rules,): the number of folds in which the rule recurs.


def score_rules(  # noqa: PLR0917, RUF100
    final: RuleList,
    folds: list[FoldRules],
    X: ArrayLike,
    defect: np.ndarray,
    flagged: np.ndarray,
    products: pd.Series | None = None,
) -> RuleReport:
    """Score the defect class's rules.

    `defect` is the truth and `flagged` the model's out-of-fold decision. A share of no rows is NaN.
    """
    inputs = as_frame(X)
    is_defect = np.asarray(defect, dtype=bool)
    is_flagged = np.asarray(flagged, dtype=bool)
    matches = final.matches(inputs)
    held_out = _follow_folds(final, folds, inputs=inputs, matches=matches)
    is_tested_defect = is_defect & held_out.is_tested
    holds = _holds_up(held_out, is_defect, n_folds=len(folds))
    table = pd.DataFrame(
        {
            "rule": [str(rule) for rule in final],
            "training rows": matches.sum(axis=1),
            "training precision": [_share(is_defect, among=rows) for rows in matches],
            "share of folds": held_out.recurrences / max(1, len(folds)),
            "held-out rows": held_out.matches.sum(axis=1),
            "held-out precision": [_share(is_defect, among=rows) for rows in held_out.matches],
            "held-out coverage": [_share(rows, among=is_tested_defect) for rows in held_out.matches],
            "holds up": holds,
        }
    )
    metrics = {
        "precision": _share(is_defect, among=held_out.is_caught),
        "coverage": _share(held_out.is_caught, among=is_tested_defect),
        "fidelity": _share(held_out.is_caught == is_flagged, among=held_out.is_tested),
    }
    by_product = None
    if products is not None:
        by_product = _by_product(final, held_out, products=as_levels(products), is_defect=is_defect)
    return RuleReport(table=table, by_product=by_product, metrics=metrics, verdict=_verdict(holds, held_out, is_defect))


def _follow_folds(final: RuleList, folds: list[FoldRules], *, inputs: pd.DataFrame, matches: np.ndarray) -> _HeldOut:
    """Find each final rule again in each fold's list, and apply what is found to the fold's held-out rows."""
    is_tested = np.zeros(len(inputs), dtype=bool)
    is_caught = np.zeros(len(inputs), dtype=bool)
    held_out_matches = np.zeros_like(matches)
    recurrences = np.zeros(len(final), dtype=int)
    for rules, test in folds:
        fold_matches = rules.matches(inputs)
        is_tested[test] = True
        is_caught[test] = fold_matches[:, test].any(axis=0)
        is_training = np.ones(len(inputs), dtype=bool)
        is_training[test] = False
        for k, rule in enumerate(final):
            same = _recurrence(rule, rules, covered=matches[k, is_training], others_cover=fold_matches[:, is_training])
            if same is not None:
                recurrences[k] += 1
                held_out_matches[k, test] = fold_matches[same, test]
    return _HeldOut(is_tested=is_tested, is_caught=is_caught, matches=held_out_matches, recurrences=recurrences)


def _recurrence(rule: Rule, others: RuleList, *, covered: np.ndarray, others_cover: np.ndarray) -> int | None:
    """The other rule that covers most nearly the same rows, if it shares a column and enough of their joint rows."""
    columns = {condition.column for condition in rule.conditions}
    shares_a_column = [any(condition.column in columns for condition in other.conditions) for other in others]
    n_common = (others_cover & covered).sum(axis=1)
    n_joint = (others_cover | covered).sum(axis=1)
    overlaps = np.where(shares_a_column, n_common / n_joint.clip(1), 0.0)
    return int(overlaps.argmax()) if overlaps.max(initial=0) >= MIN_OVERLAP else None


def _holds_up(held_out: _HeldOut, is_defect: np.ndarray, n_folds: int) -> np.ndarray:
    """Whether each rule recurs in half of the folds, and beats the defect rate in a one-sided binomial test."""
    n_covered = held_out.matches.sum(axis=1)
    n_defects = (held_out.matches & is_defect).sum(axis=1)
    p = bdtrc(n_defects - 1, n_covered, _share(is_defect, among=held_out.is_tested))
    recurs = 2 * held_out.recurrences >= n_folds
    return recurs & (n_covered >= MIN_HELD_OUT_ROWS) & (p * len(p) < ALPHA)


def _share(flags: np.ndarray, *, among: np.ndarray) -> float:
    return float(flags[among].mean()) if among.any() else np.nan


def _by_product(final: RuleList, held_out: _HeldOut, *, products: np.ndarray, is_defect: np.ndarray) -> pd.DataFrame:
    records = []
    for rule, is_covered in zip(final, held_out.matches, strict=True):
        for product in np.unique(products[is_covered]):
            is_product = (products == product) & held_out.is_tested
            rows = is_covered & is_product
            precision = _share(is_defect, among=rows)
            defect_rate = _share(is_defect, among=is_product)
            records.append((str(rule), product, rows.sum(), precision, defect_rate))
    return pd.DataFrame(records, columns=["rule", "product", "held-out rows", "held-out precision", "defect rate"])


def _verdict(holds: np.ndarray, held_out: _HeldOut, is_defect: np.ndarray) -> str:
    if len(holds) == 0:
        return "No rule holds up: no short rule describes the rows that the model flags."
    if not holds.any():
        return "No rule holds up: none both recurs in half of the folds and beats chance on held-out rows."
    is_covered = held_out.matches[holds].any(axis=0)
    coverage = _share(is_covered, among=is_defect & held_out.is_tested)
    precision = _share(is_defect, among=is_covered)
    defect_rate = _share(is_defect, among=held_out.is_tested)
    return (
        f"Rules that hold up: {holds.sum()} of {len(holds)}, covering {coverage:.0%} of the held-out defects; "
        f"{precision:.0%} of the rows that they cover are defects, against {defect_rate:.0%} of all rows."
    )
