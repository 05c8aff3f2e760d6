"""Put off loading a module that a library imports for its other users, until something in it is asked for."""

import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


def defer_imports(names: Collection[str]) -> None:
    """This changes the whole process, so it is for Millsight's own."""
    sys.meta_path.insert(0, _Finder(names))


class _Finder(MetaPathFinder):
    def __init__(self, names: Collection[str]) -> None:
        self._names = names

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name in self._names else None
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec, spec.loader)
        return spec


class _Loader(Loader):
    """The standard `LazyLoader` would load the module at its second `import`."""

    def __init__(self, spec: ModuleSpec, loader: Loader) -> None:
        self._spec = spec
        self._loader = loader

    def exec_module(self, module: ModuleType) -> None:
        def load_and_get(name: str) -> object:
            del module.__getattr__
            self._loader.exec_module(module)
            return getattr(module, name)

        module.__loader__ = self._spec.loader = self._loader
        vars(module)["__getattr__"] = load_and_get


@contextmanager
def passing_over(name: str) -> Iterator[None]:
    """Within the block, `import name` alone loads nothing. It is for a module that its package loads on first use."""
    if name in sys.modules:
        yield
        return
    stand_in = ModuleType(name)

    def load_and_get(attribute: str) -> object:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
        return getattr(import_module(name), attribute)

    vars(stand_in)["__getattr__"] = load_and_get
    sys.modules[name] = stand_in
    try:
        yield
    finally:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]


@contextmanager
def hidden(name: str) -> Iterator[None]:
    """Within the block, a package that is not yet loaded seems not to be installed."""
    if name in sys.modules:
        yield
        return
    sys.modules[name] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules[name]
