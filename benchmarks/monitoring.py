"""Simulated lines have four inputs, a straight law and errors of variance 1. In *lots* of five rows, half of that is
the lot's. In *streaks*, neighbouring errors correlate at 0.6. *Both* has 30% in lots and streaks of 0.5. The
*independent* line has a specification that 5% of its rows miss, and so one more test. Each line gets linear models
trained as `train` does on 60, 150 or 300 rows (200 to 500 for pass/fail), so every figure includes a model's own error.

Healthy files of 25 rows follow one another in a growing history. Delays are medians, counted from an empty history.
Lots and streaks leave a third or a quarter as much evidence in each row, so no test can be as quick there. The
individuals chart watches the same errors, with its limit set on the same healthy rows to alarm on as many files as
ours; its delays are cut at 400 rows.

Causes are planted after 130 of 200 training rows: one input moves by 1.5 standard deviations, or the result moves
by 2 with no input, or both. A replay trains on the first part of a table (40% of a real one), sends the rest in files
of 25 rows, and retrains with `retrain`'s recipe whenever the model is called stale. Each file is scored before it is
learned from.
"""

import time

import numpy as np
import pandas as pd
from scipy.special import ndtr

import millsight
from benchmarks.harness import DATA, figures, timed
from millsight.analysis.analysis import analyse
from millsight.analysis.plan import Plan
from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine
from millsight.dataset.spec import Spec
from millsight.evaluation.changes import find_changes
from millsight.evaluation.splits import Folds
from millsight.models import ForestRegressor, LinearClassifier, LinearRegressor
from millsight.monitoring.alarms import STALE_KINDS
from millsight.monitoring.charts import draw_up
from millsight.monitoring.timelines import run_timeline
from millsight.recipe.recent import RecentRecipe
from millsight.recipe.recipe import Recipe
from millsight.tables.reading import source_from_frame
from tests.lines import LOT_ROWS, SLOPES, Line, alarms, scored
from tests.samples import QUICK

FILE_ROWS = 25
HEALTHY_FILES = 60
CHANGES_A_MODEL = 10
LINES = {
    "independent": Line(),
    "lots": Line(lot_share=0.5),
    "streaks": Line(memory=0.6),
    "both": Line(lot_share=0.3, memory=0.5),
}
PASS_FAIL = Line(defect_rate=0.05)


def models(line, count):
    sizes = (200, 300, 500) if line.defect_rate else (60, 150, 300)
    model = LinearClassifier() if line.defect_rate else LinearRegressor()
    tables = (line.table(sizes[seed % 3], seed) for seed in range(count))
    spec = Spec(high=80 + line.limit(0.05)) if line == Line() else None
    return [line.trained(table, model, time=None, spec=spec).bundle for table in tables]


def sounding(bundle, rows):
    """After each row, whether any chart is over the limit that it has for files of the usual size."""
    is_fresh = np.arange(len(rows)) >= len(rows) - FILE_ROWS
    return np.any([chart.evidence >= 1 for chart in draw_up(bundle, rows, is_fresh)], axis=0)


def share_of_files(over):
    return np.reshape(over, (-1, FILE_ROWS)).any(axis=1).mean()


def healthy(line, bundles):
    rows = FILE_ROWS * HEALTHY_FILES
    return [scored(bundle, line.table(rows, 1000 + seed, first=1000)) for seed, bundle in enumerate(bundles)]


def changed(line, bundles, rows, change):
    """For each model, several stretches of changed rows."""
    for seed, bundle in enumerate(bundles):
        table = scored(bundle, line.table(rows * CHANGES_A_MODEL, 2000 + seed, first=1000, **change(bundle)))
        for start in range(0, len(table), rows):
            yield bundle, table[start : start + rows].reset_index(drop=True)


def first(over):
    return over.argmax() + 1 if over.any() else np.inf


def delay(stretches):
    return np.median([first(sounding(bundle, rows)) for bundle, rows in stretches])


def one_rmse(bundle):
    return {"shift": bundle.metrics["cv_rmse"]}


def in_rmses(bundle, rows):
    return ((rows.result - rows.expected).abs() / bundle.metrics["cv_rmse"]).to_numpy()


def individuals_chart(bundles, histories, rate):
    """Its limit and its delays, at the same share of healthy files."""
    errors = np.concatenate([in_rmses(*pair) for pair in zip(bundles, histories, strict=True)])
    limit = np.quantile(errors.reshape(-1, FILE_ROWS).max(axis=1), 1 - rate)
    stretches = changed(Line(), bundles, 400, one_rmse)
    delays = np.minimum([first(in_rmses(*stretch) > limit) for stretch in stretches], 400)
    textbook = 1 / (ndtr(-2) + ndtr(-4))
    return f"{np.median(delays):.0f}; mean {delays.mean():.0f} (limit {limit:.1f} RMSE; textbook mean {textbook:.0f})"


def in_files(bundles, sizes):
    """The share of shifts that have raised an alarm by the end of these files."""
    ends = np.cumsum(sizes)
    caught = [
        any(alarms(bundle, rows[:end], size) for end, size in zip(ends, sizes, strict=True))
        for bundle, rows in changed(Line(), bundles, ends[-1], one_rmse)
    ]
    return f"{np.mean(caught):.0%}"


def detection(count):
    table = []
    extra = []
    for name, line in (LINES | {"pass/fail, 5% defects": PASS_FAIL}).items():
        bundles = models(line, 2 * count if name == "independent" else count)
        histories = healthy(line, bundles)
        pairs = list(zip(bundles, histories, strict=True))
        rate = share_of_files([sounding(bundle, rows) for bundle, rows in pairs])
        blind = share_of_files([sounding(bundle, rows.assign(result=np.nan)) for bundle, rows in pairs])
        row = {"Errors": name, "False alarms (at most 5%)": f"{rate:.1%}", "With no results": f"{blind:.1%}"}
        if line.defect_rate:
            rows = delay(changed(line, bundles, 200, lambda _: {"defect_rate": 0.15}))
            extra.append(("Rows to catch defects going from 5% to 15%", f"{rows:.0f}", "at most 80"))
        else:
            row["Rows to catch one RMSE (12)"] = f"{delay(changed(line, bundles, 120, one_rmse)):.0f}"
            doubled = changed(line, bundles, 60, lambda _: {"spread": 2.0})
            row["Rows to catch a doubled spread (15)"] = f"{delay(doubled):.0f}"
        if name == "independent":
            extra += [
                ("Shifts of one RMSE caught by one file of 12 rows", in_files(bundles, [12]), "half"),
                ("By four files of 3 rows", in_files(bundles, [3] * 4), "half"),
                ("An individuals chart's rows to catch them", individuals_chart(bundles, histories, rate), ""),
            ]
        table.append(row)
    return pd.DataFrame(table), extra


def causes(count):
    is_late = np.arange(200) >= 130
    ranks_first, unrecorded, misplaced = [], [], []
    for seed in range(count):
        line = list(LINES.values())[seed % 4]
        name = ("heat", "speed", "water")[seed % 3]
        moved = {name: -1.5 * np.sign(SLOPES[name]) * is_late}
        for change in ({"moved": moved}, {"shift": -2.0 * is_late}, {"moved": moved, "shift": -2.0 * is_late}):
            timeline = run_timeline(line.trained(line.table(200, 3000 + seed, **change), LinearRegressor()))
            movements = timeline.explain_changes(timeline.changes())
            if not movements:
                continue
            found = min(movements, key=lambda movement: abs(movement.start - 130))
            if "moved" in change:
                ranks_first.append(found.causes[0].input == name)
            if "shift" in change:
                (misplaced if "moved" in change else unrecorded).append(found.remainder / -2.0)
    n_found = len(ranks_first) + len(unrecorded)
    return [
        ("Planted changes that are found", f"{n_found} of {3 * count}", ""),
        ("Of those, the planted input ranks first", f"{np.mean(ranks_first):.0%}", "90%"),
        ("An unrecorded cause: its share in the remainder, at the median", f"{np.median(unrecorded):.0%}", "100%"),
        ("The same where an input moved at the same time", f"{np.median(misplaced):.0%}", "100%"),
    ]


def steady(count):
    found = []
    for name, line in LINES.items():
        given = []
        for seed in range(count):
            rows = (60, 150, 400, 2000)[seed % 4]
            lots = np.arange(rows) // LOT_ROWS if line.lot_share else None
            given.append(bool(find_changes(line.errors(rows, np.random.default_rng(seed)), lots)))
        found.append((f"Steady processes given a change: {name}", f"{np.mean(given):.1%}", "at most 5%"))
    return found


def trained(table, roles, model, kind_of_recipe=Recipe):
    source = source_from_frame(table.reset_index(drop=True))
    data = examine(source.table, roles)
    folds = Folds("forward")
    recipe = kind_of_recipe(model, cv=folds, bounds_rule=data.bounds_rule)
    return analyse(source, None, data, recipe, Plan(folds)).bundle


def replay(table, roles, model, n_first):
    """Each later row's squared error for the frozen model and for the retrained one, and how often it was retrained."""
    frozen = live = trained(table[:n_first], roles, model)
    since = n_first
    predicted = []
    n_retrained = 0
    for start in range(n_first, len(table), FILE_ROWS):
        stop = min(start + FILE_ROWS, len(table))
        rows = scored(live, table[since:stop])
        predicted.append(rows.expected[start - since :])
        if stop < len(table) and any(alarm.kind in STALE_KINDS for alarm in alarms(live, rows, stop - start)):
            live = trained(table[:stop], roles, model, RecentRecipe)
            since = stop
            n_retrained += 1
    later = table[n_first:]
    y = later[roles.target].to_numpy()
    return (
        np.square(y - frozen.predict(later).prediction.to_numpy()),
        np.square(y - np.concatenate(predicted)),
        n_retrained,
    )


def real_replays():
    tablets = millsight.read_table(DATA / "tablets_laboratory.csv")
    garments = millsight.read_table(DATA / "garments_worker_productivity.csv").sort_values("date", kind="stable")
    outcomes = tuple(name for name in tablets.columns[-6:] if name != "dissolution_av")
    tasks = {
        "tablets": (tablets, Roles("dissolution_av", outcomes, time="rows")),
        "garments": (garments.reset_index(drop=True), Roles("actual_productivity", time="date")),
    }
    for name, (table, roles) in tasks.items():
        for family, model in {"linear": LinearRegressor(), "forest": ForestRegressor(n_estimators=30)}.items():
            frozen, live, count = replay(table, roles, model, int(0.4 * len(table)))
            result = f"{np.sqrt(live.mean()):.3g} against {np.sqrt(frozen.mean()):.3g}; retrained {count} times"
            yield f"Replaying {name}, {family}: RMSE, retrained on alarms against frozen", result, "no worse"


def simulated_replays(count):
    """The excess is over the frozen model's error on the same rows without the shift."""
    totals = np.zeros(3)
    for seed in range(count):
        line = list(LINES.values())[seed % 4]
        roles = Roles("y", time="rows", group="lot" if line.lot_share else None)
        shift = (1.0, -1.5, 2.5)[seed % 3] * (np.arange(425) >= 175)
        table = line.table(425, 4000 + seed, shift=shift)
        frozen, live, _ = replay(table, roles, LinearRegressor(), 150)
        errors = table.y[150:] - trained(table[:150], roles, LinearRegressor()).predict(table[150:]).prediction
        totals += frozen.mean(), live.mean(), np.square(errors - shift[150:]).mean()
    frozen, live, unshifted = totals
    measure = "Shifts of 1 to 2.5: excess squared error removed over 250 rows, the wait for the alarm included"
    return measure, f"{(frozen - live) / (frozen - unshifted):.0%}", "two thirds"


def long_history():
    line = Line()
    for name in ("short", "long"):
        millsight.train(line.table(200, 0), "y", QUICK, name=name)
    millsight.monitor("short/1", line.table(25, 1, first=200))
    millsight.monitor("long/1", line.table(100_000, 1, first=200))
    seconds = {}
    for name in ("short", "long"):
        weeks = iter([line.table(25, 2 + k, first=200_000 + 25 * k) for k in range(2)])
        _, seconds[name] = timed(lambda: millsight.monitor(f"{name}/1", next(weeks)), time.process_time, 2)  # noqa: B023
    added = seconds["long"] - seconds["short"]
    return (
        "Processor seconds that a history of 100,000 rows adds",
        f"{added:.2f} (to {seconds['short']:.2f})",
        "under 2",
    )


def measure():
    table, delays = detection(21)
    real = list(real_replays()) if DATA.is_dir() else []
    return [table, figures(*delays, *causes(16), *steady(400), *real, simulated_replays(8), long_history())]
