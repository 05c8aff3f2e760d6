"""The optional parts of an install, and the command that adds one to this environment."""

import json
import sys
import sysconfig
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from millsight import shell
from millsight.errors import UserError

PINS = "constraints.txt"
PACKAGE_OF_EXTRA = {
    "networks": "torch",
    "te2rules": "te2rules",
    "dask": "distributed",
    "slurm": "hydra-submitit-launcher",
}
WINDOWS_PATH_CHARACTERS = 259  # The most, unless long paths are turned on.
TORCH_PATH_CHARACTERS = 171  # Of its deepest file, within site-packages.


class MissingExtra(UserError, ImportError):
    """Something was asked for that only an extra provides. The message has the command that installs it."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtra(f"This needs the optional package {module}. {how_to_install(extra)}") from error


def has_networks() -> bool:
    """Whether torch is installed. It is not loaded."""
    try:
        return find_spec("torch") is not None
    except ImportError:
        return False


def require_networks() -> None:
    """Refuse to go on without torch."""
    if has_networks():
        return
    message = "A neural network needs torch, which is in the extra [networks]."
    if _is_too_deep_for_torch():
        message += " Its paths would be too long for Windows here, so first turn on long paths (LongPathsEnabled)."
    raise MissingExtra(f"{message} {how_to_install('networks')}")


def how_to_install(extra: str) -> str:
    """Millsight is not on PyPI, so the command names its folder, or else the extra's own package."""
    folder, is_editable = _source()
    python = Path(sys.executable)
    if folder is None:
        return f"Run: {shell.join([python, '-m', 'pip', 'install', PACKAGE_OF_EXTRA[extra]])}"
    if python.is_relative_to(folder):  # PowerShell would not run a path in quotes.
        python = python.relative_to(folder)
    words = [python, "-m", "pip", "install", "-c", PINS, *(["-e"] if is_editable else []), f".[{extra}]"]
    return f"In {folder}, run: {shell.join(words)}"


def _source() -> tuple[Path | None, bool]:
    """The folder that Millsight was installed from, if it is still there, and whether the install is editable."""
    from importlib.metadata import PackageNotFoundError, distribution
    from urllib.request import url2pathname

    with suppress(PackageNotFoundError):  # A saved model may run on its own copy of the code.
        origin = json.loads(distribution("millsight").read_text("direct_url.json") or "{}")
        if "dir_info" in origin:
            folder = Path(url2pathname(origin["url"].removeprefix("file:")))
            if (folder / PINS).is_file():
                return folder, origin["dir_info"].get("editable", False)
    checkout = Path(__file__).parents[2]
    return (checkout, True) if (checkout / PINS).is_file() else (None, False)


def _is_too_deep_for_torch() -> bool:
    if sys.platform != "win32":
        return False
    import winreg

    key = r"SYSTEM\CurrentControlSet\Control\FileSystem"
    with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, key) as settings:
        if winreg.QueryValueEx(settings, "LongPathsEnabled")[0]:
            return False
    return len(sysconfig.get_path("purelib")) + 1 + TORCH_PATH_CHARACTERS > WINDOWS_PATH_CHARACTERS
