from pathlib import Path

import pytest
import yaml
from mlflow import pyfunc
from mlflow.models import Model

from millsight.tracking.environment import requirements
from millsight.tracking.saved import load_folder, save_model

KEPT = Path(__file__).parents[1] / "saved_models" / "format2" / "linear"


def files_of(folder):
    return {path.relative_to(folder).as_posix() for path in Path(folder).rglob("*")}


@pytest.mark.filterwarnings("ignore:.*input example")
def test_a_model_is_written_as_mlflow_would_write_it():
    bundle = load_folder(KEPT)
    save_model(bundle, Path("ours"))
    ours = Model.load("ours")
    pyfunc.save_model(
        "theirs",
        loader_module="millsight_loader",
        data_path="ours/data/bundle",
        code_paths=[str(path) for path in Path("ours/code").iterdir()],
        signature=ours.signature,
        pip_requirements=requirements(bundle),
        metadata=ours.metadata,
    )
    theirs = Model.load("theirs")
    assert files_of("ours") == files_of("theirs")
    assert (ours.flavors, ours.model_size_bytes) == (theirs.flavors, theirs.model_size_bytes)
    for name in ("conda.yaml", "python_env.yaml", "requirements.txt"):
        assert yaml.safe_load(Path("ours", name).read_text()) == yaml.safe_load(Path("theirs", name).read_text())
