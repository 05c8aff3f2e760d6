"""The first release, from the repository's history."""

import io
import os
import subprocess
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

RELEASE_COMMIT = "ccb9af5"
ROOT = Path(__file__).resolve().parents[1]
PACKAGED_FOLDERS = ("conf", "experiments")  # They lie beside `src`, and are installed inside the package.


@contextmanager
def release_environment() -> Iterator[dict[str, str]]:
    """The environment in which Python imports 0.1.0 in place of this Millsight."""
    archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT, "src", *PACKAGED_FOLDERS], cwd=ROOT)
    with TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, [member for member in files if member.isfile()], filter="data")
        for name in PACKAGED_FOLDERS:
            Path(folder, name).rename(Path(folder, "src", "millsight", name))
        yield os.environ | {"PYTHONPATH": str(Path(folder, "src"))}
