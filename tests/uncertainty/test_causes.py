import numpy as np

from benchmarks.processes import PROCESSES, weld_risk
from millsight.uncertainty.causes import learn_causes


def test_separate_causes_are_recovered():
    table = PROCESSES["weld"].simulate(400)
    causes = learn_causes(table.drop(columns="grade").to_numpy(), (table.grade == "fail").to_numpy())
    new = PROCESSES["weld"].inputs(1000, np.random.default_rng(1))
    assert causes.columns.tolist() == [0, 1, 2, 3]
    assert np.abs(causes.risk(new.to_numpy()) - weld_risk(new)).mean() < 0.07


def test_noise_has_no_cause():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(300, 40))
    causes = learn_causes(matrix, rng.random(300) < 0.3)
    assert len(causes.offsets) == 0
    assert np.allclose(causes.risk(matrix), 0.3, atol=0.06)
