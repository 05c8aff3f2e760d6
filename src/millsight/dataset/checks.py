"""What could make a score look better than next month's batches will bear out."""

import numpy as np
import pandas as pd

from millsight.dataset.dataset import Dataset
from millsight.dataset.designed import could_be_set, is_set_factor
from millsight.dataset.grouping import cell_hashes, could_be_names, row_hashes
from millsight.dataset.leaks import formula_terms, gives_away, graded_from, only_with_defects
from millsight.findings import Finding
from millsight.preparation.mixtures import find_mixtures
from millsight.wording import listing

COPY = 0.98
MAX_PLANNED_SUSPECTS = 10
LEAK_FIX = "Mark each with --outcome if it is known only with the result, or with --input if it is known before."


def correlations(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each column's Pearson r with y, over the rows where it is known. Zero where fewer than ten are."""
    result = np.zeros(values.shape[1])
    for j, column in enumerate(values.T):
        known = ~np.isnan(column)
        a, b = (column, y) if known.all() else (column[known], y[known])
        if len(a) >= 10 and np.ptp(a) > 0 and np.ptp(b) > 0:
            a, b = a - a.mean(), b - b.mean()
            result[j] = a @ b / np.sqrt(a @ a) / np.sqrt(b @ b)
    return result


def explained(category: pd.Series, y: np.ndarray) -> float:
    """The R² of each row's prediction by the mean of the other rows in its category."""
    codes = pd.factorize(category, use_na_sentinel=False)[0]
    others = np.bincount(codes)[codes] - 1
    means = np.where(others > 0, (np.bincount(codes, y)[codes] - y) / np.maximum(others, 1), y.mean())
    return float(1 - np.mean((y - means) ** 2) / y.var())


def run_checks(data: Dataset, trusted: set[str], categories: pd.DataFrame) -> list[Finding]:
    """All findings about the inputs. `trusted` inputs never block; `categories` may explain a product mix."""
    y, numbers = data.task.signal(data.y), data.X.select_dtypes("number")
    values = np.asfortranarray(numbers.to_numpy())
    r = pd.Series(correlations(values, y), index=numbers.columns)
    strength = r.abs().to_dict() | {
        name: np.sqrt(max(explained(data.X[name], y), 0)) for name in data.X if name not in numbers
    }
    strongest = sorted(strength, key=lambda name: (-strength[name], name))[:5]
    shown = ", ".join(f"{name!r} (r = {r.get(name, strength[name]):.2f})" for name in strongest)
    ask = "Is each known before the result is? If not, mark it with --outcome."
    return [
        *_leaks(data, values, r, trusted),
        Finding("strongest", f"The strongest single inputs are {shown}.", ask, tuple(strongest)),
        *_fixed_totals(values, numbers.columns),
        *_product_mix(numbers, r, y, categories),
        *_drift(data, values, r.index, y),
        *_blanks(data.X, y),
        *_sweep(data),
        *_runs(data, trusted),
        *_wild(data),
    ]


def _leaks(data: Dataset, values: np.ndarray, r: pd.Series, trusted: set[str]) -> list[Finding]:
    if len(data.task.labels) > 2:
        r = pd.Series(correlations(values, np.array(_class_numbers(data))[data.y]), index=r.index)
    copies = _not_planned([name for name in r.index[r.abs() >= COPY] if name not in trusted], data)
    if not data.task.labels:  # A copy with a few values is a grade, and the check for those tells it from a factor.
        graded = [name for name in copies if data.X[name].nunique() < len(np.unique(data.y)) / 2]
        copies = [name for name in copies if not (name in graded and could_be_set(name, data.X))]
    findings = []
    if copies:
        shown = ", ".join(f"{name!r} (r = {r[name]:.3f})" for name in copies[:20])
        message = f"All but a copy of the target {data.target!r}: {shown}."
        findings.append(Finding("leak", message, LEAK_FIX, tuple(copies), blocking=True))
    suspects = [name for name in data.X if name not in trusted and name not in copies]
    if not data.task.labels:
        return findings + _made_from_quantity(data, suspects, r)
    defects = data.y == data.task.defect
    flags = [name for name in suspects if gives_away(data.X[name], data.y) or only_with_defects(data.X[name], defects)]
    if flags := _not_planned(flags, data):
        message = f"These give the label {data.target!r} away, as some of their values have one class only: "
        findings.append(Finding("leak", f"{message}{listing(flags, 20)}.", LEAK_FIX, tuple(flags), blocking=True))
    bad, good = values[defects], values[~defects]
    apart = (np.fmin.reduce(bad) > np.fmax.reduce(good)) | (np.fmax.reduce(bad) < np.fmin.reduce(good))
    apart &= np.isfinite(bad).sum(axis=0) >= 5
    if cuts := [name for name in r.index[apart] if name in suspects and name not in flags]:
        message = f"One threshold on {listing(cuts)} separates every defect from the other rows."
        findings.append(Finding("separator", message, "If the label was made from it, use --outcome.", tuple(cuts)))
    return findings


def _not_planned(suspects: list[str], data: Dataset) -> list[str]:
    """The suspects, less an experiment's factors. One that merely renames the target's values stays a suspect."""
    outcomes = len(np.unique(data.y))
    planned = []
    for name in suspects[:MAX_PLANNED_SUSPECTS]:
        pairs = len(pd.DataFrame({"input": data.X[name].to_numpy(), "y": data.y}).drop_duplicates())
        is_renamed = pairs == outcomes == data.X[name].nunique() <= len(data.y) / 2
        if not is_renamed and is_set_factor(name, data.X):
            planned.append(name)
    return [name for name in suspects if name not in planned]


def _fixed_totals(values: np.ndarray, names: pd.Index) -> list[Finding]:
    findings = []
    for mixture in find_mixtures(values, np.ones(len(names), dtype=bool)):
        parts = names[mixture.parts].tolist()
        message = f"{listing(parts, 12)} add up to a fixed total of {mixture.total:g}."
        if broken := int(np.sum(mixture.departure(values) > 1)):
            message += f" {broken:,} of {len(values):,} rows miss it, so check those for typing errors."
        action = "The model learns from their proportions, and a new row with another total is out of range."
        findings.append(Finding("fixed_total", message, action, tuple(parts)))
    return findings


def _made_from_quantity(data: Dataset, suspects: list[str], r: pd.Series) -> list[Finding]:
    findings = []
    if grades := _not_planned([name for name in suspects if graded_from(data.X[name], data.y)], data):
        message = f"These look like grades made from {data.target!r}, as each value is one range of it: "
        findings.append(Finding("leak", f"{message}{listing(grades, 20)}.", LEAK_FIX, tuple(grades), blocking=True))
    top = r[r.index.isin(suspects)].abs().nlargest(10).index
    if len(terms := top[formula_terms(data.X[top].to_numpy(dtype=float), data.y)]):
        message = f"{data.target!r} is all but a weighted sum of {listing(terms, 10)}."
        findings.append(Finding("formula", message, "If it was computed from them, use --outcome.", tuple(terms)))
    return findings


def _class_numbers(data: Dataset) -> list[float]:
    return [float(k if isinstance(label, str) else label) for k, label in enumerate(data.task.labels)]


def _product_mix(numbers: pd.DataFrame, r: pd.Series, y: np.ndarray, categories: pd.DataFrame) -> list[Finding]:
    """Three of the five strongest correlations halve within a category."""
    top = r.abs().nlargest(5)
    top = top[top > 3 / np.sqrt(len(y))]
    if len(top) < 3:
        return []
    both = pd.DataFrame(np.column_stack([numbers[top.index], y]))
    found = {}
    for name, category in categories.items():
        within = (both - both.groupby(pd.factorize(category)[0]).transform("mean")).round(10).to_numpy()
        found[name] = top.index[np.abs(correlations(within[:, :-1], within[:, -1])) < top / 2].tolist()
    name = max(found, key=lambda name: len(found[name]), default=None)
    if name is None or len(found[name]) < 3:
        return []
    message = f"Product mix: within each {name!r}, the correlations of {listing(found[name])} fall by half or more."
    action = "They may only tell the products apart, so changing them need not change the result."
    return [Finding("product_mix", message, action, (name, *found[name]))]


def _drift(data: Dataset, values: np.ndarray, names: pd.Index, y: np.ndarray) -> list[Finding]:
    if data.times is None:
        return []
    rank = pd.Series(data.times).rank(method="min").to_numpy() - 1
    period = pd.Series(rank * 5 // len(rank))
    moving = names[np.abs(correlations(values, rank)) > max(0.5, 4 / np.sqrt(len(y)))].tolist()
    parts = [f"{listing(moving)} move with time"] if moving else []
    if explained(period, y) > max(0.005, 10 / len(y)):
        means = ", ".join(f"{mean:.3g}" for mean in pd.Series(y).groupby(period).mean())
        parts.insert(0, f"the {'defect rate' if data.task.labels else 'mean target'} by period is {means}")
    action = "Trust forward validation over shuffled folds, and retrain as new batches arrive."
    return [Finding("drift", f"Drift: {'; '.join(parts)}.", action, tuple(moving))] if parts else []


def _blanks(X: pd.DataFrame, y: np.ndarray) -> list[Finding]:
    blank = X.isna()
    blank = blank.loc[:, blank.any()]
    r = correlations(np.asfortranarray(blank.to_numpy(dtype=float)), y)
    if not (names := blank.columns[np.abs(r) > max(0.25, 3.5 / np.sqrt(len(y)))].tolist()):
        return []
    message = f"Whether a cell is blank says something about the target, in {listing(names)}."
    action = "If they were left blank because of the result, use --ignore."
    return [Finding("informative_blanks", message, action, tuple(names))]


def _sweep(data: Dataset) -> list[Finding]:
    """Rows that are identical but for one column. A factorial design looks the same, so this only suggests."""
    if data.group_column or not 3 <= data.X.shape[1] <= 30:
        return []
    total = row_hashes(data.X)
    distinct = {
        name: len(pd.unique(total - pd.util.hash_array(cell_hashes(column) + np.uint64(j))))
        for j, (name, column) in enumerate(data.X.items())
    }
    name = min(distinct, key=distinct.__getitem__)
    if distinct[name] > len(pd.unique(total)) / 2:
        return []
    message = f"The rows are {distinct[name]:,} settings, each tried at several values of {name!r}."
    action = "To score new settings instead of new values of it, add a column that names the setting and use --group."
    return [Finding("sweep", message, action, (name,))]


def _runs(data: Dataset, trusted: set[str]) -> list[Finding]:
    """Many values, each on one unbroken run of rows: lots under any name, or a sorted setting, so only a suggestion."""
    if data.group_column:
        return []
    names = []
    for name, column in data.X.items():
        if name not in trusted and could_be_names(column):
            codes = pd.factorize(column.dropna())[0]
            if 10 <= codes.max(initial=0) + 1 <= len(codes) / 2 and (np.diff(codes) >= 0).all():
                names.append(name)
    message = f"Each value of {listing(names)} is on one run of rows and never comes back, as a lot's number does."
    return [Finding("runs", message, "If it names lots, use --group; if periods, --time.", tuple(names))] * bool(names)


def _wild(data: Dataset) -> list[Finding]:
    """A few targets far beyond all the others, as after a slipped decimal mark."""
    few = max(1, len(data.y) // 100)
    low, high = np.sort(data.y)[[few, -few - 1]]
    wild = data.y[(data.y < low - 3 * (high - low)) | (data.y > high + 3 * (high - low))]
    if data.task.labels or low == high or not len(wild):
        return []
    message = f"{data.target!r} is nearly always from {low:g} to {high:g}, but also {listing(wild.tolist())}."
    action = "So few such rows sway the model and its scores. If they are slips, correct or empty them."
    return [Finding("wild_target", message, action, (data.target,))]
