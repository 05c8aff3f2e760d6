"""Finished trials, selections and fits on disk, keyed on content and code so that they can never be stale.

An entry is one line of JSON and then plain arrays. Reading it runs no code, so a colleague's cache is safe to use.
"""

import hashlib
import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, Self, TypeVar
from uuid import uuid4

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from millsight.forms.foreign import Foreign
from millsight.portable import pack, unpack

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
    "xgboost-cpu",
    "boruta",
)


@dataclass(frozen=True)
class Cache:
    """Without a folder it remembers nothing. Deleting the folder is always safe.

    It keeps what a saved model can hold, and tables. Anything else, or anything on a full disk, is computed again.
    """

    folder: Path | None = None
    workers_are_remote: bool = False  # They cannot reach the folder.

    def key(self, estimator: BaseEstimator, *content: object) -> str:
        """A digest of the estimator, the code behind it, and what it is given."""
        if self.folder is None:
            return ""
        parts = [estimator, *estimator.get_params().values()]
        modules = {part.__module__ if callable(part) else type(part).__module__ for part in parts}
        sources = [_source(module) for module in sorted(modules - {None})]
        return joblib.hash((code_version(), sources, estimator, content), "sha1")

    def get(self, key: str, trusted: tuple[str, ...] = ()) -> Any:  # noqa: ANN401 (whatever was put)
        """None for an entry that is missing or damaged. `trusted` are the types that a user's estimator may hold."""
        if self.folder is None:
            return None
        try:
            return _decode((self.folder / key).read_bytes(), trusted)
        except Exception:  # A file from anywhere can fail in any way.
            return None

    def put(self, key: str, value: object) -> None:
        """Write the entry whole or not at all."""
        if self.folder is None or not is_plain(value):
            return
        path = self.folder / key
        draft = path.with_name(uuid4().hex)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(_encode(value))
            draft.replace(path)
        except OSError:  # Also on Windows, while another process reads the same entry.
            with suppress(OSError):
                draft.unlink()

    def remember(self, key: str, compute: Callable[[], T]) -> T:
        """The entry, which is computed and kept if it is missing."""
        value = self.get(key)
        if value is None:
            value = compute()
            self.put(key, value)
        return value


@dataclass(frozen=True)
class RescueCache(Cache):
    """Holds its entries in memory, and writes them only if the work that they belong to breaks off."""

    held: dict[str, object] = field(default_factory=dict)
    asked: set[str] = field(default_factory=set)

    def get(self, key: str, trusted: tuple[str, ...] = ()) -> Any:  # noqa: ANN401 (whatever was put)
        """What an earlier run that broke off left on disk."""
        self.asked.add(key)
        return super().get(key, trusted)

    def put(self, key: str, value: object) -> None:
        """Hold the entry in memory."""
        self.held[key] = value

    @contextmanager
    def guarding(self) -> Iterator[Self]:
        """A block that fails leaves the entries on disk, and one that succeeds removes them."""
        try:
            yield self
        except BaseException:
            for key, value in self.held.items():
                super().put(key, value)
            raise
        if self.folder:
            for key in self.asked:
                with suppress(OSError):
                    (self.folder / key).unlink()


def is_plain(value: object) -> bool:
    """Whether a cache can keep this value."""
    arrays: dict[str, np.ndarray] = {}
    try:
        json.dumps(pack(value, arrays), default=_table_as_json)
    except (TypeError, ValueError):
        return False
    return not any(array.dtype.hasobject for array in arrays.values())


@cache
def versions() -> dict[str, str]:
    """Those of Millsight, of the libraries that can change a result, and of Python."""
    installed = {}
    for name in ("millsight", *LIBRARIES):
        with suppress(PackageNotFoundError):  # torch is optional, and XGBoost has one of two names.
            installed[name.removesuffix("-cpu")] = version(name)
    return installed | {"python": sys.version.split()[0]}


@cache
def code_version() -> str:
    """A digest of Millsight's source and of the `versions`."""
    digest = hashlib.sha1(repr(versions()).encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _source(module: str) -> bytes:
    """The file that defines a user's own class."""
    path = getattr(sys.modules.get(module), "__file__", None)
    if path is None or not path.endswith(".py") or not Path(path).is_file():
        return b""
    return Path(path).read_bytes()


def _encode(value: object) -> bytes:
    arrays: dict[str, np.ndarray] = {}
    document = {"value": pack(value, arrays), "arrays": list(arrays)}
    entry = io.BytesIO()
    entry.write(json.dumps(document, default=_table_as_json).encode() + b"\n")
    for array in arrays.values():
        np.save(entry, array, allow_pickle=False)
    return entry.getvalue()


def _decode(content: bytes, trusted: tuple[str, ...]) -> object:
    entry = io.BytesIO(content)
    document = json.loads(entry.readline(), object_hook=partial(_from_json, trusted=trusted))
    arrays = {name: np.load(entry, allow_pickle=False) for name in document["arrays"]}
    return unpack(document["value"], arrays)


def _table_as_json(table: object) -> dict[str, object]:
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"A cache cannot keep a {type(table).__name__}.")
    return {"table columns": [[name, str(column.dtype), column.tolist()] for name, column in table.items()]}


def _from_json(node: dict[str, Any], trusted: tuple[str, ...]) -> object:
    if "table columns" in node:
        return pd.DataFrame({name: pd.Series(cells, dtype=dtype) for name, dtype, cells in node["table columns"]})
    if node.get("tag") == Foreign.tag:
        node["fields"]["trusted"] = list(trusted)  # What is trusted is for the user to say, and not the file.
    return node
