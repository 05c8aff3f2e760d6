import numpy as np
import pandas as pd
import pydoe
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

from benchmarks import experiments
from millsight import design_sample
from millsight.analysis.experiment import Runs
from millsight.doe.choosing import Chooser
from millsight.doe.layout import Layout
from millsight.doe.tables import tabulate
from millsight.forms.polynomial import polynomial_form

EXACT = {"rel": 1e-8, "abs": 1e-12}


def analysed(table, y, **options):
    chooser = Chooser(Layout(table, **options))
    return tabulate(chooser, chooser.choose(y), y)


def assert_agrees(tables, fit, names, *, rest=()):
    """`names` maps our terms of one column to statsmodels', and `rest` our other sources."""
    effects = tables.effects.set_index("term")
    anova = tables.anova.set_index("source")
    theirs = anova_lm(fit, typ=3)
    for ours, name in names.items():
        row = effects.loc[ours]
        scale = row.effect / row.coefficient
        expected = [fit.params[name], fit.bse[name], fit.pvalues[name], *(scale * fit.conf_int().loc[name])]
        assert row[["coefficient", "standard_error", "p", "lower", "upper"]].tolist() == pytest.approx(
            expected, **EXACT
        )
    for ours, name in (names | dict(rest)).items():
        expected = theirs.loc[name, ["df", "sum_sq", "F", "PR(>F)"]].tolist()
        assert anova.loc[ours, ["df", "sum_of_squares", "F", "p"]].tolist() == pytest.approx(expected, **EXACT)
    assert anova.sum_of_squares["residual"] == pytest.approx(fit.ssr, **EXACT)
    assert tables.fit.press == pytest.approx(fit.get_influence().ess_press, **EXACT)


@pytest.mark.parametrize("lost", [[], [2]])
def test_a_blocked_composite_design_agrees_with_statsmodels(lost):
    coded = pd.DataFrame(pydoe.ccdesign(2, (3, 3), alpha="r"), columns=["a", "b"]).assign(day=np.repeat([1, 2], 7))
    coded["y"] = 2 * coded.a - coded.b**2 + coded.day + np.random.default_rng(0).normal(size=14)
    coded = coded.drop(lost)
    tables = analysed(coded[["a", "b"]] * [10, 0.5] + [150, 3], coded.y.to_numpy(), blocks=coded.day.to_numpy())
    fit = smf.ols("y ~ C(day, Sum) + a * b + I(a**2) + I(b**2)", coded).fit()
    names = {"a": "a", "b": "b", "a × b": "a:b", "a²": "I(a ** 2)", "b²": "I(b ** 2)"}
    assert_agrees(tables, fit, names, rest={"blocks": "C(day, Sum)"})
    cells = smf.ols("y ~ cell", coded.assign(cell=coded[["a", "b", "day"]].astype(str).sum(axis=1))).fit()
    anova = tables.anova.set_index("source")
    assert anova.sum_of_squares["pure error"] == pytest.approx(cells.ssr, **EXACT)
    assert anova.loc["lack of fit", ["F", "p", "df"]].tolist() == pytest.approx(cells.compare_f_test(fit), **EXACT)


def test_an_unbalanced_factorial_with_a_category_agrees_with_statsmodels():
    table = pd.DataFrame([(a, oil) for a in (-1.0, 1.0) for oil in "pqr"] * 3, columns=["a", "oil"])[1:]
    y = table.a.to_numpy() + np.random.default_rng(1).normal(size=17)
    fit = smf.ols("y ~ a * C(oil, Sum)", table.assign(y=y)).fit()
    tables = analysed(table, y)
    assert_agrees(tables, fit, {"a": "a"}, rest={"oil": "C(oil, Sum)", "a × oil": "a:C(oil, Sum)"})
    assert tables.effects.set_index("term").effect["oil [p]"] == pytest.approx(fit.params["C(oil, Sum)[S.p]"], **EXACT)
    assert tables.anova.set_index("source").loc["model", "F"] == pytest.approx(fit.fvalue, **EXACT)


def test_a_mixture_has_scheffes_form():
    table = pd.DataFrame(np.tile(pydoe.simplex_lattice_design(3, 3), (2, 1)), columns=["a", "b", "c"])
    y = (5 * table.a + 2 * table.b + 9 * table.a * table.c).to_numpy() + np.random.default_rng(2).normal(size=20)
    fit = smf.ols("y ~ 0 + (a + b + c)**2", table.assign(y=y)).fit()
    tables = analysed(table * 60 + [10, 10, 20], y, parts=list(table))
    assert_agrees(tables, fit, {"a × b": "a:b", "a × c": "a:c", "b × c": "b:c"})
    assert tables.effects.coefficient[:3].tolist() == pytest.approx(fit.params[:3].tolist(), **EXACT)


def test_without_replicates_effects_are_differences_of_means_with_lenths_error():
    table = pd.DataFrame(pydoe.ff2n(4), columns=list("abcd"))
    y = (4 * table.a + 3 * table.a * table.c).to_numpy() + np.random.default_rng(3).normal(size=16)
    tables = analysed(table, y)
    effects = tables.effects.set_index("term")[1:]
    signs = {term: table[term.split(" × ")].prod(axis=1) for term in effects.index}
    differences = np.array([y[sign > 0].mean() - y[sign < 0].mean() for sign in signs.values()])
    sizes = np.abs(differences)
    lenth = 1.5 * np.median(sizes[sizes < 2.5 * 1.5 * np.median(sizes)])
    assert tables.by_lenth and len(effects) == 15
    assert effects.effect.to_numpy() == pytest.approx(differences, **EXACT)
    assert (effects.upper - effects.effect).to_numpy() == pytest.approx(2.570582 * lenth)  # Student's, with 15 / 3.


def test_of_two_aliases_the_one_with_active_factors_is_used():
    table = pd.DataFrame(pydoe.fracfact("a b c abc"), columns=list("abcd"))
    y = (5 * table.c + 4 * table.d + 3 * table.c * table.d).to_numpy() + np.random.default_rng(0).normal(0, 0.1, 8)
    row = analysed(table, y).effects.set_index("term").loc["c × d"]
    assert row.in_model and row.aliases == "a × b"


def test_the_saved_form_is_the_fit_even_with_an_interaction_of_three():
    table = pd.DataFrame(np.tile(pydoe.ff2n(3), (2, 1)), columns=list("abc"))
    y = 3 * table.prod(axis=1).to_numpy() + np.random.default_rng(0).normal(0, 0.1, 16)
    layout = Layout(table.assign(a=50 + 5 * table.a, c=table.c.map({-1: "dry", 1: "wet"})))
    fit = Chooser(layout).choose(y).fit
    form = polynomial_form(layout.basis(fit.terms), fit.coefficients)
    assert form(layout.matrix)[:, 0] == pytest.approx(y - fit.residuals)
    assert fit.variance < 0.05


@pytest.mark.parametrize("name", ["2⁴", "Box–Behnken, 3 factors"])
def test_the_gate_and_the_intervals_keep_their_rates(name):
    rng = np.random.default_rng(0)
    options = experiments.PLANS[name]
    runs = Runs(experiments.recognised(design_sample(**options)))
    noise, strong, weaker = experiments.gate_shares(runs, rng, n_noise=600, n_effects=60)
    assert noise <= 0.05 and min(strong, weaker) >= 0.95
    assert 0.85 <= experiments.coverage(runs, experiments.region_of(options, rng), rng, n_experiments=60) <= 0.96
