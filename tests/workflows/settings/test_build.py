from pathlib import Path

import pytest

import millsight
from millsight.errors import UserError
from tests.samples import mill

RIDGE = "_target_: sklearn.linear_model.Ridge"


@pytest.mark.parametrize(
    ("group", "text", "message"),
    [
        ("model", RIDGE, "under `regression:`"),
        ("model", "regression: {_target_: sklearn.svm.SVC}", "not made for that task"),
        ("model", f"regression: {{{RIDGE}, space: {{alpha: [1, 2]}}}}", r"space\.alpha is written as"),
        ("model", "regression: [", r"own\.yaml.*line 1"),
        ("selector", "_target_: sklearn.decomposition.PCA", "no `get_support` method"),
        ("optimizer", RIDGE, "not an Optuna sampler"),
    ],
)
def test_a_faulty_yaml_file_is_refused_before_any_run(group, text, message):
    Path("conf", group).mkdir(parents=True)
    Path("conf", group, "own.yaml").write_text(text)
    overrides = {"model": "svr", group: "own"}
    with pytest.raises(UserError, match=message):
        millsight.train(mill(), "y", [f"{key}={value}" for key, value in overrides.items()], config_dir="conf")
    assert not Path("mlruns/mlflow.db").exists()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.regression.C=-1", "'C' parameter"),
        ("selector=null", "selector=none"),
        ("preparation.max_missing=55", "a share"),
        ("compute.max_hours=long", "is a number"),
    ],
)
def test_a_faulty_setting_is_the_users_mistake(cli, store, override, message):
    code, _, err = cli("train", "model=svr", "optimizer=none", "compute.workers=1", override)
    assert code == 2 and message in err
