"""Finished trials, selections and folds on disk, keyed on content and code so that they can never be stale."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import joblib

T = TypeVar("T")
LIBRARIES = (
    "mlflow",
    "optuna",
    "hydra-core",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "numba",
    "torch",
    "xgboost",
    "boruta",
)


@dataclass(frozen=True)
class Cache:
    """Without a folder it remembers nothing. Deleting the folder is always safe."""

    folder: Path | None = None

    def key(self, estimator: Any, *content: Any) -> str:
        if self.folder is None:
            return ""
        parts = [estimator, *estimator.get_params().values()]
        modules = sorted({part.__module__ if callable(part) else type(part).__module__ for part in parts} - {None})
        return joblib.hash((code_version(), [_source(module) for module in modules], estimator, content), "sha1")

    def get(self, key: str) -> Any:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            return pickle.loads((self.folder / key).read_bytes()) if self.folder else None
        return None

    def put(self, key: str, value: T) -> T:
        if self.folder:
            path = self.folder / key
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(uuid4().hex)
            draft.write_bytes(pickle.dumps(value))
            with suppress(PermissionError):  # Windows, while another process reads the same result.
                draft.replace(path)
        return value

    def remember(self, key: str, compute: Callable[[], T]) -> T:
        return self.put(key, compute()) if (found := self.get(key)) is None else found


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in ("millsight", *LIBRARIES)} | {"python": sys.version.split()[0]}


@cache
def code_version() -> str:
    digest = hashlib.sha1(repr(versions()).encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _source(module: str) -> bytes:
    """The file that defines a user's own class."""
    path = getattr(sys.modules.get(module), "__file__", None)
    return Path(path).read_bytes() if path and path.endswith(".py") and Path(path).is_file() else b""
