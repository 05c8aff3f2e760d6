"""What a run's report says and shows of a designed experiment."""

from itertools import combinations

import numpy as np
import pandas as pd

from millsight.analysis.analysis import Analysis
from millsight.analysis.experiment import ExperimentResult
from millsight.doe.factors import Factor
from millsight.doe.tables import EFFECT_LEVEL, LINEAR_BLENDING
from millsight.report.figures import experiments as figures
from millsight.report.figures.drawing import Drawing, drawing
from millsight.report.quantities import QuantityReport
from millsight.wording import cell, number, percent, series

SIGNIFICANT_P = 1 - EFFECT_LEVEL
SMALLEST_SHOWN_P = 0.0001
MAX_MAPS = 3
MAP_POINTS = 61
TRIANGLE_PARTS = 3


def p_text(p: float) -> str:
    """A p-value in a sentence.

    >>> p_text(0.0312), p_text(1e-9)
    ('p = 0.031', 'p < 0.0001')
    """
    return f"p < {SMALLEST_SHOWN_P}" if p < SMALLEST_SHOWN_P else f"p = {p:.2g}"


class ExperimentReport(QuantityReport):
    """Effects, the model's adequacy, and maps. Planned runs are no sample of production, so they have no capability."""

    def __init__(self, analysis: Analysis, result: ExperimentResult) -> None:
        super().__init__(analysis)
        self.result = result
        self.layout = result.chooser.layout

    @property
    def plain_guess(self) -> str:
        """The average."""
        return "the average of the run's block" if self.layout.blocks.any() else "the average"

    def method_sentences(self) -> list[str]:
        """Whether the model fits, how it was scored, and what the plan could not tell apart."""
        split = (
            "Each run was predicted by a model whose terms were chosen and fitted without it, so the choice of terms "
            "does not flatter the scores."
        )
        told = self.result.chooser.aliasing.sentences()
        return [*self._lack_of_fit(), split, *self._blocks(), *(text.replace("It ", "The plan ", 1) for text in told)]

    def effect_sentences(self) -> list[str]:
        """The effects that stand out from the noise, strongest first."""
        tables = self.result.tables
        effects = tables.effects
        clear = effects[effects.p < SIGNIFICANT_P].sort_values("t", key=abs, ascending=False)
        how = " by Lenth's method, since no run was replicated" if tables.by_lenth else ""
        if clear.empty:
            other = "other " if self.layout.parts else ""
            return [*self._blending(), f"No {other}single term stands out from the noise{how}."]
        names = clear.term + np.where(clear.aliases == "", "", " (or " + clear.aliases + ")")
        sizes = zip(names, clear.effect, clear.upper - clear.effect, strict=True)
        named = [f"{name} {number(effect)} ± {number(margin, digits=2)}" for name, effect, margin in sizes]
        return [
            *self._blending(),
            f"Effects that stand out{how}, with {percent(EFFECT_LEVEL)} intervals: {series(named, most=8)}.",
        ]

    def page_tables(self) -> dict[str, pd.DataFrame]:
        """The effects and the analysis of variance, as the page shows them."""
        tables = self.result.tables
        effects = tables.effects.drop(columns=["standard_error", "t"])
        effects["in_model"] = np.where(effects.in_model, "yes", "no")
        if not effects.aliases.any():
            effects = effects.drop(columns="aliases")
        shown = {"effects": effects, "anova": tables.anova}
        return {name: table.assign(p=table.p.map(_p_cell)) for name, table in shown.items()}

    def score_figures(self) -> dict[str, Drawing]:
        """Predictions against the truth, the effects, the maps and the residuals."""
        drawn = super().score_figures()
        effects = self.result.tables.effects.dropna(subset="p")
        if len(effects):
            drawn["effects"] = drawing(figures.effects, effects, self.data.target)
        if maps := self._maps():
            drawn["contours"] = drawing(figures.contours, maps, self.data.target)
        return drawn | {"residuals": drawing(figures.residuals, self.result.residuals)}

    @property
    def held_settings(self) -> str:
        """Where the maps hold the factors that they do not show."""
        return ", ".join(f"{name} at {cell(value)}" for name, value in self._usual().items())

    def _blending(self) -> list[str]:
        anova = self.result.tables.anova
        return [
            f"The parts' own effects {'differ' if p < SIGNIFICANT_P else 'are not shown to differ'} ({p_text(p)})."
            for p in anova.p[anova.source == LINEAR_BLENDING]
        ]

    def _lack_of_fit(self) -> list[str]:
        p = self.result.tables.lack_of_fit_p
        if np.isnan(p):
            return []
        if p < SIGNIFICANT_P:
            return [
                f"The model misses by more than replicates differ (lack of fit, {p_text(p)}). Look at the residuals "
                "for a wrong result, or a shape that it cannot follow."
            ]
        return [f"The replicates show no lack of fit ({p_text(p)})."]

    def _blocks(self) -> list[str]:
        if not self.layout.blocks.any():
            return []
        sentence = "The scores are within blocks, and predictions are for the average block."
        if self.result.block_deviation:
            shift = number(self.result.block_deviation)
            sentence += f" Their intervals allow for a new block's own shift, of about {shift}."
        return [sentence]

    def _usual(self) -> dict[str, object]:
        """The middle of each number, which for a mixture is the mean blend, and each category's commonest level."""
        table = self.layout.table
        return {f.name: table[f.name].mean() if f.is_numeric else table[f.name].mode()[0] for f in self.layout.factors}

    def _maps(self) -> list[figures.Surface]:
        """The mixture's three strongest parts, and pairs of the strongest other numbers."""
        rank = self.analysis.insight.importance.index.get_loc
        numbers = sorted((factor for factor in self.layout.factors if factor.is_numeric), key=lambda f: rank(f.name))
        parts = [factor for factor in numbers if factor.is_part][:TRIANGLE_PARTS]
        others = [factor for factor in numbers if not factor.is_part][:MAX_MAPS]
        maps = [self._triangle(parts)] if len(parts) == TRIANGLE_PARTS else []
        return [*maps, *(self._square(*pair) for pair in combinations(others, 2))][:MAX_MAPS]

    def _square(self, first: Factor, second: Factor) -> figures.Surface:
        runs = self.layout.table[[first.name, second.name]]
        x, y = np.meshgrid(*np.linspace(runs.min(), runs.max(), MAP_POINTS).T)
        points = pd.DataFrame({first.name: x.ravel(), second.name: y.ravel()})
        return figures.Surface(
            labels=tuple(runs), points=points.to_numpy(), heights=self._predicted(points), runs=runs.to_numpy()
        )

    def _triangle(self, parts: list[Factor]) -> figures.Surface:
        """Blends with more of a part than any run had are left blank."""
        runs = self.layout.table[[part.name for part in parts]]
        free_amount = runs.mean().sum() - runs.min().sum()
        steps = MAP_POINTS - 1
        shares = np.array([(a, b, steps - a - b) for a in range(MAP_POINTS) for b in range(MAP_POINTS - a)]) / steps
        points = pd.DataFrame(runs.min().to_numpy() + free_amount * shares, columns=runs.columns)
        is_within = (points <= runs.max() + free_amount / steps).all(axis=1)
        run_shares = (runs - runs.min()).to_numpy()
        run_shares = run_shares[run_shares.any(axis=1)]
        return figures.Surface(
            labels=tuple(f"{name} {low + free_amount:.4g}" for name, low in runs.min().items()),
            points=shares,
            heights=np.where(is_within, self._predicted(points), np.nan),
            runs=run_shares / run_shares.sum(axis=1, keepdims=True),
        )

    def _predicted(self, points: pd.DataFrame) -> np.ndarray:
        settings = pd.DataFrame(self._usual() | dict(points.items()))
        predictor = self.analysis.bundle.predictor
        return predictor(predictor.encoder(settings))


def _p_cell(p: float) -> str:
    return "" if np.isnan(p) else p_text(p).removeprefix("p ").removeprefix("= ")
