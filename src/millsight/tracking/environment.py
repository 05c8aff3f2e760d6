"""The libraries that a saved model needs in order to run where Millsight is not installed.

Millsight is not on PyPI, so its name is never a requirement: that would fetch nothing, or a stranger's package.
"""

import platform
import re
from collections.abc import Iterator
from dataclasses import fields
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution, packages_distributions, requires, version
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from millsight.forms import Network
from millsight.forms.foreign import Foreign
from millsight.portable import Portable
from millsight.tracking.model_layout import CONDA_FILE, PYTHON_ENV_FILE, REQUIREMENTS_FILE

BUILD_TOOLS = ("pip", "setuptools", "wheel")
VERSION_LINE = re.compile(r"^Version: (\S+)", re.MULTILINE)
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
