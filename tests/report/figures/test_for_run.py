import io
import pickle
import warnings

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image
from sklearn.metrics import confusion_matrix, precision_recall_curve

from millsight.report.figures import canvas
from millsight.report.figures import scores as score_figures
from millsight.report.figures import shap as shap_figures
from millsight.report.figures.drawing import render
from millsight.report.figures.for_run import run_figures, waterfall
from millsight.report.figures.scores import predicted
from millsight.report.figures.style import TEXT_POINTS

SHAP = {"shap_bar", "shap_beeswarm", "shap_dependence", "shap_waterfall"}
SCORES, CLASSES = {"predicted_against_true", "errors"}, {"confusion", "precision_recall", "calibration"}
EXPECTED = {
    "quantity": SHAP | SCORES | {"shap_interactions", "tuning_curve", "selection_curve", "stability", "correlation"},
    "pass_fail": SHAP | CLASSES | {"stability", "boruta", "correlation"},
    "grades": SHAP | CLASSES | {"correlation"},
    "useless": SHAP | SCORES | {"over_time"},  # Its rows have dates.
}


def arguments(analysis, name):
    return run_figures(analysis)[f"figures/{name}.png"].args[1:]


@pytest.mark.parametrize("case", EXPECTED)
def test_each_figure_is_drawn_with_its_text_inside(case, request, drawn):
    figures = pickle.loads(pickle.dumps(run_figures(request.getfixturevalue(case))))
    assert set(figures) == {f"figures/{name}.png" for name in EXPECTED[case]}
    for figure in figures.values():
        drawn(figure)


def test_no_text_is_too_small_for_a_phone(quantity, monkeypatch):
    monkeypatch.setattr(Figure, "draw", lambda *_: None)
    sizes = []

    def measured(paint, *args, **kwargs):
        figure = paint(*args, **kwargs)
        sizes.extend(text.get_size() for text in figure.findobj(Text))
        return figure

    for figure in run_figures(quantity).values():
        render(measured, *figure.args, **figure.keywords)
    assert min(sizes) == TEXT_POINTS


def test_chinese_has_glyphs_and_dollars_are_not_mathematics():
    def paint():
        figure = canvas.sheet("纤维 $x^$", 1)
        with warnings.catch_warnings(action="error"):
            figure.draw_without_rendering()
        assert figure.findobj(Text)[0].get_window_extent().width > 60
        return figure

    assert render(paint).startswith(b"\x89PNG")


def test_the_callers_settings_neither_change_nor_matter():
    row = (pd.Series({"a": 1.0, "b": -2.0}), pd.Series({"a": np.nan, "b": "x"}), 5.0, "Row 1")
    plain = waterfall(*row)
    with matplotlib.rc_context({"figure.facecolor": "black", "font.size": 30}):
        before = matplotlib.rcParams.copy()
        assert waterfall(*row) == plain
        assert dict.items(matplotlib.rcParams) == dict.items(before)
    assert Image.open(io.BytesIO(plain)).getpixel((0, 0)) == (255, 255, 255)


def test_a_waterfall_of_many_inputs_ends_at_the_output():
    values = pd.Series(np.random.default_rng(0).normal(size=30)).rename(index="x{}".format)
    steps = shap_figures.waterfall(values, values, base=5.0, title="").axes[0].collections[-1].get_segments()
    assert len(steps) == 11
    assert (steps[0][0, 0], steps[-1][1, 0]) == pytest.approx((5, 5 + values.sum()))


def test_class_figures_agree_with_scikit_learn(pass_fail, grades):
    table = grades.assessment.predictions
    counts, classes = arguments(grades, "confusion")
    np.testing.assert_array_equal(counts, confusion_matrix(table.actual, table.prediction, labels=classes))
    real, share, called = arguments(pass_fail, "precision_recall")
    curve = score_figures.precision_recall(real, share, called, label="").axes[0].lines[0].get_xydata()
    precision, recall, _ = precision_recall_curve(real, share)
    np.testing.assert_allclose(curve[1:], np.column_stack([recall, precision])[-2::-1])


def test_correlations_agree_with_pandas(quantity):
    (matrix,), data = arguments(quantity, "correlation"), quantity.data
    name = data.X.columns[0]
    assert matrix.loc[data.target, name] == pytest.approx(data.X[name].corr(pd.Series(data.y, data.X.index)))


def test_a_row_without_an_interval_is_not_marked_as_outside_it():
    table = pd.DataFrame(
        {"actual": [1.0, 2, 3], "prediction": 2.0, "lower": [None, 1.5, 1.5], "upper": [None, 2.5, 2.5]}
    )
    [marked] = [line for line in predicted(table, "y").axes[0].lines if line.get_label() == "outside its interval"]
    assert marked.get_xdata().tolist() == [3]
