import pickle
import re

import numpy as np

from millsight.evaluation.comparison import compare
from millsight.report.figures.for_comparison import comparison_figures, comparison_tables


def test_a_large_sweep_sets_only_its_best_dozen_side_by_side(quantity, sweep, drawn):
    comparisons = compare(sweep(quantity, 14))
    tables, figures = comparison_tables(comparisons), pickle.loads(pickle.dumps(comparison_figures(comparisons)))
    board, side = tables["comparison/leaderboard.csv"], tables["comparison/predictions.csv"]
    assert len(board) == 14
    assert list(side) == ["row", "actual", *board.run[:12]]
    np.testing.assert_allclose(side.iloc[:, 2], quantity.tables["predictions"].prediction)
    assert set(tables["comparison/selected_inputs.csv"]["first"]) == set(quantity.validation.final.encoder_.columns)
    assert list(tables["comparison/selector_by_model.csv"].selector) == ["first", "second"]
    names = "leaderboard convergence selection_curves predicted_lines density_scatter error_distributions rose"
    assert set(figures) == {f"comparison/{name}.png" for name in [*names.split(), "shap_beeswarm", "shap_dependence"]}
    for figure in figures.values():
        drawn(figure)


def test_each_comparison_has_a_safe_folder_of_its_own(quantity, pass_fail, useless, sweep, drawn):
    comparisons = compare(sweep(quantity, 2) + sweep(pass_fail, 4) + sweep(useless, 1))
    tables, figures = comparison_tables(comparisons), comparison_figures(comparisons)
    assert all(re.fullmatch(r"comparison/\d_\w+/\w+\.(csv|png)", path, re.ASCII) for path in tables | figures)
    assert len(tables["comparison/2_grade/class_scores.csv"]) == 4
    assert "comparison/3_y/paired_tests.csv" not in tables
    for path, figure in figures.items():
        if not path.startswith("comparison/1"):
            drawn(figure)
