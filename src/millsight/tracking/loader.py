"""MLflow's way into a saved model, each of which carries this file as `code/millsight_loader.py`.

An installed Millsight is preferred, as it reads all earlier formats. Without one, the model's own copy is used.
"""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def _load_pyfunc(path: str) -> Any:
    installed = find_spec("millsight")
    if installed is None or installed.origin is None:  # A bare folder of that name is no package.
        sys.modules.pop("millsight", None)
        sys.path.insert(0, str(Path(path).parents[1] / "code" / "millsight.zip"))
    import millsight

    return millsight._load_pyfunc(path)
