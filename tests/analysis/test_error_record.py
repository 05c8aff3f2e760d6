import numpy as np
import pandas as pd
import pytest

from millsight import predict
from millsight.dataset.bounds import Bounds, BoundsRule, parse_bounds
from millsight.errors import UserError
from millsight.explain import shap_values
from millsight.models import LinearRegressor
from tests import plants
from tests.advise import mills


def process(rows, seed, noise=lambda rng, table: rng.normal(size=len(table))):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.random((rows, 3)).round(3), columns=["twist", "draft", "dust"])
    table["product"] = rng.choice(list("ABC"), rows)
    return table.assign(y=100 + 20 * table.twist + 3 * table.draft + noise(rng, table))


def covered(bundle, table):
    predicted = bundle.predict(table)
    return table.y.between(predicted.lower, predicted.upper), predicted


@pytest.mark.parametrize("blanks", [0, 3, 60])
def test_a_blank_widens_the_interval_by_as_much_as_its_input_matters(blanks):
    table, new = process(300, 0), process(2000, 1)
    table.loc[: blanks - 1, "twist"] = np.nan
    bundle = plants.trained(table, LinearRegressor()).bundle
    widths = {}
    for name in ("twist", "dust", "neither"):
        inside, predicted = covered(bundle, new.assign(**{name: np.nan}))
        assert 0.85 < inside.mean() < (0.95 if name != "twist" else 1.01)
        widths[name] = (predicted.upper - predicted.lower).mean()
    assert widths["dust"] < 1.03 * widths["neither"] and widths["twist"] < 8 * widths["neither"]


def test_each_product_is_covered_though_their_noise_differs():
    def noise(rng, table):
        return rng.normal(size=len(table)) * table["product"].map({"A": 0.4, "B": 1, "C": 3})

    new = process(3000, 1, noise)
    inside, _ = covered(plants.trained(process(300, 0, noise), LinearRegressor()).bundle, new)
    assert inside.groupby(new["product"]).mean().between(0.84, 0.96).all()


def test_many_products_are_told_apart_and_rare_or_new_ones_get_room():
    effects = np.random.default_rng(0).normal(0, 8, 150)

    def made(products, seed):
        table = process(len(products), seed)
        return table.assign(product=[f"P{k}" for k in products], y=table.y + effects[products])

    bundle = plants.trained(made(np.r_[np.repeat(np.arange(80), 8), 80:110], 0), LinearRegressor(0.01)).bundle
    known = made(np.repeat(np.arange(80), 10), 1)
    inside, predicted = covered(bundle, known)
    assert (known.y - predicted.prediction).abs().groupby(known["product"]).mean().max() < 2.5
    assert inside.mean() > 0.85 and predicted.out_of_range.mean() < 0.03
    for products in (np.arange(80, 110), np.arange(110, 150)):
        inside, predicted = covered(bundle, made(np.repeat(products, 10), 2))
        assert inside.mean() > 0.8 and predicted.out_of_range.all()


def test_skewed_errors_miss_about_equally_on_both_sides():
    def noise(rng, table):
        return rng.lognormal(0, 0.8, len(table))

    new = process(4000, 1, noise)
    _, predicted = covered(plants.trained(process(500, 0, noise), LinearRegressor()).bundle, new)
    assert [(new.y < predicted.lower).mean(), (new.y > predicted.upper).mean()] == pytest.approx([0.05] * 2, abs=0.025)


def test_predictions_intervals_and_their_explanations_stay_within_bounds():
    table = process(150, 0)
    table["scrap %"] = (9 * (table.pop("y") - 106)).clip(0, 99.5)
    analysis = plants.trained(table, LinearRegressor(), "scrap %")
    new = process(200, 1).assign(twist=np.linspace(-0.1, 1.1, 200))
    predicted = analysis.bundle.predict(new)
    assert predicted.lower.min() == predicted.prediction.min() == 0 and predicted.upper.max() == 100
    assert analysis.assessment.predictions.prediction.min() == 0
    explained = shap_values(analysis.bundle, new)
    np.testing.assert_allclose(explained.values.sum(axis=1) + explained.base_values, predicted.prediction, atol=1e-8)


@pytest.mark.parametrize(
    ("name", "y", "stated", "expected"),
    [
        ("bias", [-1, 2, 3.5], None, (None, None)),
        ("efficiency", [80, 91.5, 97], None, (0, 100)),
        ("Yield", [0.8, 0.91, 0.97], None, (0, 1)),
        ("yield strength", [80, 91.5, 97], None, (0, None)),
        ("elongation %", [80, 91.5, 140], None, (0, None)),
        ("score", [71.5, 100, 100, 100], None, (0, 100)),
        ("grade", [1, 2, 3, 4] * 9, None, (1, 4)),
        ("holes", [0] * 20 + [1] * 9 + [2] * 4 + [3], None, (0, None)),
        ("pinholes", [0, 1, 2, 3] * 9, None, (0, None)),
        ("first pass yield (FPY)", [80, 91.5, 97], None, (0, 100)),
        ("pass rate", [0.8, 0.91, 0.97], None, (0, 1)),
        ("yield (kg)", [80, 91.5, 97], None, (0, None)),
        ("assay %", [97, 98.5, 99], None, (0, None)),
        ("pH", [3, 5.5, 7], ":14", (0, 14)),
        ("offset %", [3, 5.5, 7], "none", (None, None)),
    ],
)
def test_what_a_quantity_can_be(name, y, stated, expected):
    assert BoundsRule(stated=parse_bounds(stated), name=name).learn(np.array(y, dtype=float)) == Bounds(*expected)


def test_wrong_bounds_get_a_message():
    for said in ("5:1", "abc", "1:2:3", 7, "nan:"):
        with pytest.raises(UserError, match="LOW:HIGH"):
            parse_bounds(said)
    with pytest.raises(UserError, match="not its specification"):
        plants.trained(process(30, 0), LinearRegressor(), bounds=Bounds(105, None))


def test_shapley_values_are_of_rows_as_predict_reads_them():
    table = process(100, 0)
    table.loc[:4, "twist"] = -999
    for bundle, rows in (
        (plants.trained(table, LinearRegressor()).bundle, table[:10].assign(product=" a")),
        (mills.shade_model(), mills.dye_house(10, seed=1)),
    ):
        explained = shap_values(bundle, rows)
        np.testing.assert_allclose(
            explained.values.sum(axis=1) + explained.base_values, bundle.predict(rows).prediction
        )


def test_a_drifted_process_is_predicted_at_its_latest_level_and_the_baseline_is_too():
    table = process(260, 0)
    table["y"] += np.linspace(0, 8, 260)
    analysis = plants.trained(table[:200], LinearRegressor())
    delivered = np.sqrt(np.mean((table.y[200:] - analysis.bundle.predict(table[200:]).prediction) ** 2))
    assert delivered < 2.2 and analysis.metrics["cv_rmse"] == pytest.approx(delivered, rel=0.25)
    useless = table.assign(y=table.y - 20 * table.twist - 3 * table.draft)
    assert not plants.trained(useless, LinearRegressor()).metrics["beats_baseline"]


def test_a_drift_that_ran_one_way_does_not_tilt_the_intervals():
    table = process(200, 0)
    table["y"] += 10 * np.linspace(0, 1, 200) ** 2
    predicted = plants.trained(table, LinearRegressor()).bundle.predict(process(50, 1))
    np.testing.assert_allclose(predicted.upper - predicted.prediction, predicted.prediction - predicted.lower)


def test_blanks_do_not_make_a_model_stale():
    bundle = plants.trained(process(200, 0), LinearRegressor()).bundle
    blank = process(80, 1).assign(twist=np.nan)
    assert predict(bundle, blank).checkup.stale is False
    assert predict(bundle, blank.assign(y=blank.y + 12)).checkup.stale
