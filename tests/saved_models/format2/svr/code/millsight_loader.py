"""MLflow's way into a saved model, each of which carries this file as `code/millsight_loader.py`.

An installed Millsight is preferred, as it reads all earlier formats. Without one, the model's own copy is used.
"""

import atexit
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import mkdtemp


def _load_pyfunc(path: str) -> object:
    installed = find_spec("millsight")
    if installed is None or installed.origin is None:  # A bare folder of that name is no package.
        sys.modules.pop("millsight", None)
        sys.path.insert(0, _unpacked(Path(path).parents[1] / "code" / "millsight.zip"))
    import millsight

    return millsight._load_pyfunc(path)


def _unpacked(archive: Path) -> str:
    """Python could import from the archive, but lazy_loader reads each package's exports from a file."""
    folder = mkdtemp(prefix="millsight-code-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    shutil.unpack_archive(archive, folder)
    return folder
