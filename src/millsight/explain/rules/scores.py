"""Whether rules hold on new rows, judged by the rules that each outer fold found without its held-out rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from millsight.explain.rules.rule_list import Rule, RuleList, levels
from millsight.preparation.encoder import as_frame

LEAST_OVERLAP = 0.5
LEAST_ROWS = 5
CHANCE = 0.05  # Shared among the rules of a list.


@dataclass(frozen=True, eq=False)
class RuleReport:
    """Precision is the share of covered rows that are defects, and coverage the share of defects that are covered."""

    table: pd.DataFrame
    by_product: pd.DataFrame | None
    metrics: dict[str, float]
    verdict: str


def score_rules(
    final: RuleList,
    folds: list[tuple[RuleList, np.ndarray]],
    X: Any,
    defect: np.ndarray,
    flagged: np.ndarray,
    products: pd.Series | None = None,
) -> RuleReport:
    """Score the defect class's rules. `folds` pairs each fold's own list with the positions of its held-out rows.

    `defect` is the truth and `flagged` the model's out-of-fold decision. A share of no rows is NaN.
    """
    X, defect, flagged = as_frame(X), np.asarray(defect, bool), np.asarray(flagged, bool)
    matches = final.matches(X)
    held_out, caught = np.zeros((2, len(X)), bool)
    recurrences, tested = np.zeros(len(final), int), np.zeros_like(matches)
    for rules, rows in folds:
        theirs, training = rules.matches(X), np.ones(len(X), bool)
        held_out[rows], caught[rows], training[rows] = True, theirs[:, rows].any(axis=0), False
        for k, rule in enumerate(final):
            twin = _twin(rule, matches[k, training], rules, theirs[:, training])
            if twin is not None:
                recurrences[k] += 1
                tested[k, rows] = theirs[twin, rows]
    rate, counts, hits = _share(defect, held_out), tested.sum(axis=1), (tested & defect).sum(axis=1)
    by_chance = bdtrc(hits - 1, counts, rate)
    holds = (2 * recurrences >= len(folds)) & (counts >= LEAST_ROWS) & (by_chance * len(final) < CHANCE)
    table = pd.DataFrame(
        {
            "rule": [str(rule) for rule in final],
            "training rows": matches.sum(axis=1),
            "training precision": [_share(defect, rows) for rows in matches],
            "share of folds": recurrences / max(1, len(folds)),
            "held-out rows": counts,
            "held-out precision": [_share(defect, rows) for rows in tested],
            "held-out coverage": [_share(rows, defect & held_out) for rows in tested],
            "holds up": holds,
        }
    )
    metrics = {
        "precision": _share(defect, caught),
        "coverage": _share(caught, defect & held_out),
        "fidelity": _share(caught == flagged, held_out),
    }
    by_product = None if products is None else _by_product(final, tested, levels(products), defect, held_out)
    return RuleReport(table, by_product, metrics, _verdict(holds, tested, defect, held_out))


def _twin(rule: Rule, covered: np.ndarray, others: RuleList, theirs: np.ndarray) -> int | None:
    """The other rule that covers most nearly the same rows, if it shares a column and half of their joint rows."""
    columns = {condition.column for condition in rule.conditions}
    related = [any(condition.column in columns for condition in other.conditions) for other in others]
    overlap = (theirs & covered).sum(axis=1) / (theirs | covered).sum(axis=1).clip(1) * related
    return int(overlap.argmax()) if overlap.max(initial=0) >= LEAST_OVERLAP else None


def _share(flags: np.ndarray, among: np.ndarray) -> float:
    return float(flags[among].mean()) if among.any() else np.nan


def _by_product(
    final: RuleList, tested: np.ndarray, products: np.ndarray, defect: np.ndarray, held_out: np.ndarray
) -> pd.DataFrame:
    found = []
    for rule, rows in zip(final, tested, strict=True):
        for product in np.unique(products[rows]):
            own = (products == product) & held_out
            found.append((str(rule), product, (rows & own).sum(), _share(defect, rows & own), _share(defect, own)))
    return pd.DataFrame(found, columns=["rule", "product", "held-out rows", "held-out precision", "defect rate"])


def _verdict(holds: np.ndarray, tested: np.ndarray, defect: np.ndarray, held_out: np.ndarray) -> str:
    if not len(holds):
        return "No rule holds up: no short rule describes the rows that the model flags."
    if not holds.any():
        return "No rule holds up: none both recurs in half of the folds and beats chance on held-out rows."
    rows = tested[holds].any(axis=0)
    return (
        f"Rules that hold up: {holds.sum()} of {len(holds)}, covering {_share(rows, defect & held_out):.0%} of the "
        f"held-out defects; {_share(defect, rows):.0%} of the rows that they cover are defects, against "
        f"{_share(defect, held_out):.0%} of all rows."
    )
