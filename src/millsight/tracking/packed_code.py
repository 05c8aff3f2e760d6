"""Millsight's own code, which a saved model carries so that it runs where Millsight is not installed."""

import ast
import io
from functools import cache
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from millsight.tracking.model_layout import LOADER_MODULE

PACKAGE = Path(__file__).parents[1]


def write_code(folder: Path) -> None:
    """Into a new folder. The package is one archive, since a tracking server takes a request for each file."""
    folder.mkdir()
    (folder / f"{LOADER_MODULE}.py").write_bytes(Path(__file__).with_name("loader.py").read_bytes())
    (folder / "millsight.zip").write_bytes(packed_source())


def check_code(folder: Path) -> None:
    """Raises if what `write_code` wrote is missing or cut short. None of it is run."""
    ast.parse((folder / f"{LOADER_MODULE}.py").read_bytes())
    with ZipFile(folder / "millsight.zip") as archive:
        if damaged := archive.testzip():
            raise ValueError(f"{damaged} fails its checksum")


@cache
def packed_source() -> bytes:
    """The package's source files, zipped."""
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for path in sorted([*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.pyi")]):
            entry = ZipInfo(path.relative_to(PACKAGE.parent).as_posix())
            archive.writestr(entry, path.read_bytes(), compress_type=ZIP_DEFLATED, compresslevel=1)
    return content.getvalue()
