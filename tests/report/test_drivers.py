import copy
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from millsight.explain.bends import Bend
from millsight.models import LinearRegressor, TreeRegressor
from millsight.report.drivers import blend_sentences, drivers
from tests import plants


def test_the_planted_bend_and_pair_are_stated(quantity):
    said = "\n".join(drivers(quantity))
    at = re.search(r"zone 1.*rises [\d.]+ a unit up to ([\d,]+).*then is flat", said)[1]
    assert abs(float(at.replace(",", "")) - 12000) < 400
    assert re.search(r"'纤维.*' and 'shift' interact most|'shift' and '纤维.*' interact most", said)


def test_effects_that_cancel_are_pointed_out(quantity):
    values = quantity.insight.values
    opposed = values + pd.DataFrame(dict(zip(values, (50, -50), strict=False)), values.index).reindex_like(
        values
    ).fillna(0)
    assert "cancel" in " ".join(drivers(replace(quantity, insight=replace(quantity.insight, values=opposed))))
    assert "cancel" not in " ".join(drivers(quantity))


def test_a_model_that_ignores_its_input(useless):
    said = drivers(useless)
    assert "may be noise" in said[0]
    assert said[1].startswith("No input moves the prediction")


def test_the_rules_verdict_is_passed_on(pass_fail):
    assert pass_fail.rules["distill"].verdict in drivers(pass_fail)


def test_the_stand_in_named_is_one_that_folds_chose(quantity):
    table = pd.DataFrame(
        [("b", False, 0.6, 1.0, "a; c"), ("a", True, 0.4, 1.0, "c; b"), ("c", False, 0.0, 1.0, "a; b")],
        columns=quantity.stability.columns,
    )
    assert "'b' for 'a'" in " ".join(drivers(replace(quantity, stability=table)))


def test_a_fallback_and_a_blend_are_stated(quantity):
    final = copy.deepcopy(quantity.validation.final)
    final.selection_ = replace(final.selection_, fell_back=True)
    final.model_.members_ = {"trees": 0.25, "process": 0.75}
    analysis = replace(quantity, validation=replace(quantity.validation, final=final))
    said = drivers(analysis)
    assert "The selector chose no input, so all of them were kept." in said
    assert blend_sentences(analysis) == ["The blend holds process (75%) and trees (25%)."]
    assert "blend" not in " ".join(said)


def test_a_gentle_slope_over_a_long_way_is_not_called_flat(quantity):
    name, column = next(iter(quantity.data.X.items()))
    bends = {name: Bend(at := column.quantile(0.04), at, at, 1.0, 0.1)}
    assert "then rises 0.100 a unit" in " ".join(
        drivers(replace(quantity, insight=replace(quantity.insight, bends=bends)))
    )


def test_of_many_classes_the_one_explained_is_named(grades):
    assert "What matters most for 'scrap'" in " ".join(drivers(grades))


def test_the_words_about_bends_agree_with_the_models_own_curve():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 120)
    table = pd.DataFrame({"x": x, "y": 50 + 3 * np.maximum(x - 6, 0) + rng.normal(0, 0.3, 120)})
    straight = plants.trained(table, LinearRegressor())
    said = " ".join(drivers(straight))
    assert straight.insight.bends == {"x": None} and "With 'x', the prediction" not in said
    assert re.search(r"measured results bend for 'x' near [56].*the model's curve is straight", said)
    stepped = plants.trained(table.assign(y=50 + x + rng.normal(0, 2, 120)), TreeRegressor(max_depth=1))
    assert "do not confirm" in " ".join(drivers(stepped)) and "No important" not in " ".join(drivers(stepped))
