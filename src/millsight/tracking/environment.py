"""What a saved model needs in order to run where Millsight is not installed: its code, and the libraries.

Millsight is not on PyPI, so its name is never a requirement: that would fetch nothing, or a stranger's package.
"""

import ast
import io
import platform
import re
from collections.abc import Iterator
from dataclasses import fields
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution, packages_distributions, requires, version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from millsight.forms import Network
from millsight.forms.foreign import Foreign
from millsight.portable import Portable
from millsight.tracking.model_layout import CONDA_FILE, LOADER_MODULE, PYTHON_ENV_FILE, REQUIREMENTS_FILE

BUILD_TOOLS = ("pip", "setuptools", "wheel")
VERSION_LINE = re.compile(r"^Version: (\S+)", re.MULTILINE)
PACKAGE = Path(__file__).parents[1]
NOT_FOR_PREDICTING = {  # Of the requirements that Millsight has on every platform, with no extra.
    "boruta",
    "cmaes",
    "fastapi",
    "hydra-core",
    "hydra-joblib-launcher",
    "optuna",
    "pylopdf-fonts-zh-cn",
    "python-multipart",
    "shap",
    "skops",
    "xlsxwriter",
}


def write_code(folder: Path) -> None:
    """Into a new folder. The package is one archive, since a tracking server takes a request for each file."""
    folder.mkdir()
    (folder / f"{LOADER_MODULE}.py").write_bytes(Path(__file__).with_name("loader.py").read_bytes())
    (folder / "millsight.zip").write_bytes(_archive())


def write_environment(model: Portable, folder: Path) -> None:
    """The three files from which MLflow makes an environment for the model, with pip or with conda."""
    pinned = requirements(model)
    python = platform.python_version()
    tools = [_pinned_if_installed(name) for name in BUILD_TOOLS]
    virtual = {"python": python, "build_dependencies": tools, "dependencies": [f"-r {REQUIREMENTS_FILE}"]}
    packages = [f"python={python}", tools[0].replace("==", "<="), {"pip": pinned}]
    conda = {"channels": ["conda-forge"], "dependencies": packages, "name": "mlflow-env"}
    (folder / REQUIREMENTS_FILE).write_text("\n".join(pinned), encoding="utf-8")
    for name, content in ((PYTHON_ENV_FILE, virtual), (CONDA_FILE, conda)):
        (folder / name).write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")


def check_code(folder: Path) -> None:
    """Raises if what `write_code` wrote is missing or cut short. None of it is run."""
    ast.parse((folder / f"{LOADER_MODULE}.py").read_bytes())
    with ZipFile(folder / "millsight.zip") as archive:
        if damaged := archive.testzip():
            raise ValueError(f"{damaged} fails its checksum")


def requirements(model: Portable) -> list[str]:
    """At the installed versions, less a suffix such as +cpu that no public index has."""
    names = set(_for_predicting())
    for part in _parts(model):
        if isinstance(part, Network):
            names.add("torch")
        elif isinstance(part, Foreign):
            names |= {"skops", *_distributions_of(part)}
    return [_pinned(name) for name in sorted(names - {"millsight"})]


@cache
def _archive() -> bytes:
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for path in sorted([*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.pyi")]):
            entry = ZipInfo(path.relative_to(PACKAGE.parent).as_posix())
            archive.writestr(entry, path.read_bytes(), compress_type=ZIP_DEFLATED, compresslevel=1)
    return content.getvalue()


@cache
def _for_predicting() -> frozenset[str]:
    declared = [Requirement(line) for line in requires("millsight") or ()]
    always = [requirement for requirement in declared if requirement.marker is None]
    return frozenset(canonicalize_name(requirement.name) for requirement in always) - NOT_FOR_PREDICTING


@cache
def _pinned(name: str) -> str:
    """`importlib.metadata.version` would parse the package's whole description to find the one line."""
    line = VERSION_LINE.search(distribution(name).read_text("METADATA") or "")
    return f"{name}=={Version(line[1] if line else version(name)).public}"


def _pinned_if_installed(name: str) -> str:
    try:
        return _pinned(name)
    except PackageNotFoundError:
        return name


def _parts(value: object) -> Iterator[Portable]:
    """Every portable inside a value."""
    if isinstance(value, Portable):
        yield value
        yield from _parts([getattr(value, field.name) for field in fields(value)])  # type: ignore[arg-type]
    elif isinstance(value, dict):
        yield from _parts(list(value.values()))
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _parts(item)


def _distributions_of(foreign: Foreign) -> set[str]:
    """The installed packages that a user's estimator, its parts and its trusted types come from."""
    parts = [foreign.estimator, *foreign.estimator.get_params().values()]
    modules = [*(type(part).__module__ for part in parts), *foreign.trusted]
    providers = packages_distributions()
    return {canonicalize_name(name) for module in modules for name in providers.get(module.partition(".")[0], [])}
