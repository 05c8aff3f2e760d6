"""Paths that MLflow can hold. It refuses file://server/share, which is the address of a Windows network folder."""

import os
from pathlib import Path, PurePath


def is_on_a_share(path: PurePath) -> bool:
    r"""Whether it is written \\server\share, with no drive letter."""
    return path.drive.startswith("\\\\") and not path.drive.endswith(":")


def resolved(path: Path) -> Path:
    """As `Path.resolve`, but a mapped drive keeps its letter."""
    followed = path.resolve()
    return Path(os.path.abspath(path)) if is_on_a_share(followed) else followed  # noqa: PTH100
