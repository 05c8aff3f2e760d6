import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of public tables and benchmark tasks."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the public tables in ../shared/data")
    return SHARED


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Every test starts in an empty folder, with no store of the developer's in reach."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.endswith(("TRACKING_URI", "REGISTRY_URI"))]:
        monkeypatch.delenv(name)
