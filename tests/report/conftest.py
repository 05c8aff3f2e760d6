import io
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from optuna.samplers import RandomSampler
from PIL import Image

from millsight.analysis.analysis import analyse
from millsight.analysis.plan import Plan
from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine
from millsight.evaluation.comparison import Entry
from millsight.evaluation.splits import Folds
from millsight.models import LinearClassifier, SVRegressor
from millsight.recipe.recipe import Recipe
from millsight.recipe.tuning import Tuner, distribution
from millsight.report.figures.style import COLUMN_WIDTH, DPI
from millsight.selectors import RFESHAP, Boruta
from millsight.tables.reading import source_from_frame

SPEED = "<script>window.hacked=1</script> $x^$ spindle speed in zone 1, measured at the third frame after doffing (rpm)"
LENGTH = "纤维长度(毫米)细纱机第三区的非常长的名称测量值平均数"
TARGET = '强力 $a$ <img src="x" onerror="window.hacked=1">'


def mill(rows=120):
    """Awkward names, a category and blanks. The result rises with speed up to 12,000, and is flat beyond."""
    rng = np.random.default_rng(0)
    speed, length, shift = rng.normal(12000, 900, rows), rng.normal(30, 2, rows), rng.choice(["day", "<b>夜</b>"], rows)
    result = np.minimum(speed - 12000, 0) / 200 + (length - 30) * (shift == "day") + rng.normal(0, 0.2, rows)
    length[::15] = np.nan
    columns = {SPEED: speed, SPEED.replace("zone 1", "zone 2"): rng.normal(size=rows), LENGTH: length, "shift": shift}
    return pd.DataFrame(columns), result


def run(table, recipe, plan=None, **roles):
    source = source_from_frame(table)
    data = examine(source.table, Roles(table.columns[-1], **roles))
    return analyse(source, None, data, recipe, plan or Plan(Folds(count=3)))


@pytest.fixture(scope="session")
def quantity():
    X, y = mill()
    search = Tuner({"C": distribution({"low": 3.0, "high": 30.0})}, RandomSampler, 2)
    return run(X.assign(**{TARGET: y}), Recipe(SVRegressor(), RFESHAP(), search, cv=Folds(count=2)))


@pytest.fixture(scope="session")
def pass_fail():
    X, y = mill()
    table = X.assign(grade=np.where(y < np.quantile(y, 0.3), "<i>次品</i>", "good"))
    return run(table, Recipe(LinearClassifier(), Boruta(max_iter=10)), Plan(Folds(count=3), rules=("distill",)))


@pytest.fixture(scope="session")
def grades():
    """Four classes and one test set."""
    X, y = mill()
    table = X.assign(grade=pd.qcut(y, [0, 0.15, 0.4, 0.7, 1], labels=["scrap", "B", "A", "$A+$"]).astype(str))
    return run(table, Recipe(LinearClassifier()), Plan(Folds("holdout")))


@pytest.fixture(scope="session")
def useless():
    """One input, and a model that ignores it, validated forward in time."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"day": np.arange(60.0), "x": rng.normal(size=60), "y": rng.normal(50, 1, 60)})
    return run(table, Recipe(SVRegressor(epsilon=100.0)), Plan(Folds("forward", 3)), time="day")


@pytest.fixture(params=["quantity", "pass_fail", "grades", "useless"])
def analysis(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def sweep():
    """Entries that share an analysis's tables, through CSV. Each later one has larger errors."""

    def table(tables, worse, name):
        if name not in tables:
            return None
        found = pd.read_csv(io.StringIO(tables[name]))
        if name == "predictions":
            found["loss"] *= worse**2
            if "baseline" in found:
                found["prediction"] = found.actual + worse * (found.prediction - found.actual)
        return found

    def entries(analysis, count):
        tables, target = {k: v.to_csv(index=False) for k, v in analysis.tables.items()}, analysis.data.target
        primary = f"cv_{analysis.data.task.primary_metric}"
        for k in range(count):
            params = {"model": f"model{k // 2}", "selector": ("first", "second")[k % 2], "optimizer": "none"}
            label, worse = f"<u>{params['model']}</u> {params['selector']}", 1 + k / 10
            metrics = analysis.metrics | {primary: worse * analysis.metrics[primary]}
            params |= {"seed": "0", "target": target, "data": "mill.csv", "validation": "kfold"}
            yield Entry(
                run_id=str(k),
                label=label,
                config_key=label,
                comparable_key=target,
                params=params,
                metrics=metrics,
                table=partial(table, tables, worse),
            )

    return lambda analysis, count: list(entries(analysis, count))


@pytest.fixture
def drawn():
    """Draws a figure, and fails on a warning, or on text that runs off its edge or across the cut between columns."""

    def draw(drawing):
        with warnings.catch_warnings(action="error"):
            png = drawing()
        pixels = np.asarray(Image.open(io.BytesIO(png)).convert("L"))
        assert pixels.min() < 100
        assert min(pixels[[0, -1]].min(), pixels[:, [0, -1]].min()) == 255, drawing.args[0].__name__
        if pixels.shape[1] > COLUMN_WIDTH * DPI + 1:
            assert pixels[:, pixels.shape[1] // 2].min() == 255, drawing.args[0].__name__

    return draw
