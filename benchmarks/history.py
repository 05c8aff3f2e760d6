"""The first release, from the repository's history."""

import io
import os
import subprocess
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import packages_distributions, version
from pathlib import Path
from tempfile import TemporaryDirectory

RELEASE_COMMIT = "ccb9af5"
ROOT = Path(__file__).resolve().parents[1]
PACKAGED_FOLDERS = ("conf", "experiments")  # They lie beside `src`, and are installed inside the package.


def name_xgboost(folder: Path) -> None:
    """0.1.0 looks up the version of `xgboost`, which is now installed under the name `xgboost-cpu`."""
    [installed, *_] = packages_distributions()["xgboost"]
    record = folder / f"xgboost-{version(installed)}.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: xgboost\nVersion: {version(installed)}\n")


@contextmanager
def release_environment() -> Iterator[dict[str, str]]:
    """The environment in which Python imports 0.1.0 in place of this Millsight."""
    archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT, "src", *PACKAGED_FOLDERS], cwd=ROOT)
    with TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, [member for member in files if member.isfile()], filter="data")
        for name in PACKAGED_FOLDERS:
            Path(folder, name).rename(Path(folder, "src", "millsight", name))
        name_xgboost(Path(folder, "src"))
        yield os.environ | {"PYTHONPATH": str(Path(folder, "src"))}
