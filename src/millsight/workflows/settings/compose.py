"""From plain arguments and Hydra's configuration to one job's settings."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.initialize import get_gh_backup, restore_gh_from_backup
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from millsight.errors import UserError

PACKAGES = ("millsight.conf", "millsight.experiments")
KEYS = {  # The plain arguments, and the settings that they stand for.
    "file": "data.file",
    "target": "data.target",
    "outcome": "data.outcomes",
    "ignore": "data.ignore",
    "input": "data.inputs",
    "category": "data.categories",
    "group": "data.group",
    "time": "data.time",
    "defect": "data.defect",
    "bounds": "data.bounds",
    "sheet": "data.read.sheet",
    "join": "data.join",
    "on": "data.join_on",
    "name": "data.name",
}
LISTS = ("outcome", "ignore", "input", "category", "join", "on")


@dataclass(frozen=True)
class Job:
    config: dict[str, Any]  # Resolved.
    choices: dict[str, str]  # Each group's option.
    overrides: tuple[str, ...]
    launcher: str = "basic"

    @classmethod
    def of(cls, config: DictConfig, runtime: Any) -> "Job":
        with readable_errors(()):
            plain: Any = OmegaConf.to_container(
                OmegaConf.masked_copy(config, [str(k) for k in config if k != "hydra"]), resolve=True
            )
        choices = {group: option for group, option in runtime.runtime.choices.items() if option}
        return cls(plain, choices, tuple(runtime.overrides.task), choices["hydra/launcher"])

    def overridden(self, key: str) -> bool:
        return any(key_of(override) == key for override in self.overrides)


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def quote(text: object) -> str:
    r"""Any name as one Hydra string.

    >>> print(quote("cost (${unit}), Bob's"))
    'cost (\${unit}), Bob\'s'
    """
    return QuotedString(re.sub(r"(\\*)\$\{", r"\1\1\\${", str(text)), Quote.single).with_quotes()


def as_overrides(flags: dict[str, Any], own_table: bool = False) -> list[str]:
    overrides = ["data=file"] if own_table or flags.get("file") is not None else []
    for flag, value in flags.items():
        if flag not in KEYS:
            raise UserError(f"There is no argument {flag!r}. The arguments are {', '.join(KEYS)}.")
        if flag in LISTS and value:
            overrides.append(
                f"{KEYS[flag]}=[{','.join(map(quote, [value] if isinstance(value, str | Path) else value))}]"
            )
        elif flag == "bounds" and isinstance(value, tuple | list):
            ends = ("" if end is None else str(end) for end in value)
            overrides.append(f"{KEYS[flag]}={quote(':'.join(ends))}")
        elif flag not in LISTS and value is not None:
            overrides.append(f"{KEYS[flag]}={quote(value)}")
    return overrides


def compose(overrides: Sequence[str], config_dir: str | Path | None = None) -> Job:
    with readable_errors(overrides, config_dir):
        config = _compose(overrides, config_dir)
    return Job.of(config, config.hydra)


@contextmanager
def readable_errors(overrides: Sequence[str], config_dir: str | Path | None = None) -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        raise UserError(
            f"{group or 'The configuration'} has no option {option!r}. {_choices(option, error.options)}"
        ) from error
    except OverrideParseException as error:
        raise UserError(
            f"{error.override!r} is not a setting of the form name=value. Quote text: name='a (b)'."
        ) from error
    except YAMLError as error:
        raise UserError(f"A YAML file cannot be read: {' '.join(str(error).split())}") from error
    except (HydraException, OmegaConfBaseException) as error:
        if unknown := re.match(r"Could not override '(.+?)'", str(error)):
            groups = [
                one for one in overrides if key_of(one) in ("data", "model", "selector", "optimizer") and "," not in one
            ]
            known = list(_keys(OmegaConf.to_container(_compose(groups, config_dir))))
            raise UserError(
                f"There is no setting {unknown[1]!r}. {_choices(unknown[1], known, list_all=False)}"
            ) from error
        if ambiguous := re.match(r"Ambiguous value for argument '(.+)'", str(error)):
            raise UserError(f"{ambiguous[1]} gives several values. Add -m to try each of them.") from error
        raise UserError(str(error).splitlines()[0]) from error
    except ValueError as error:
        if type(error).__name__ == "InvalidParameterError":  # scikit-learn's, whose class is private.
            raise UserError(str(error)) from error
        if str(error).startswith("Config group override must be"):
            raise UserError("A group's option is a name, such as selector=none, and never null or a number.") from error
        raise


def _compose(overrides: Sequence[str], config_dir: str | Path | None) -> DictConfig:
    if config_dir is not None:
        check_config_dir(Path(config_dir))
        overrides = [
            *overrides,
            f"hydra.searchpath=[pkg://{PACKAGES[1]},{quote(f'file://{Path(config_dir).resolve()}')}]",
        ]
    callers = get_gh_backup()  # The caller may be a Hydra application itself.
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_module(PACKAGES[0], version_base="1.3"):
            return hydra.compose("config", list(overrides), return_hydra_config=True)
    finally:
        restore_gh_from_backup(callers)


def check_config_dir(folder: Path) -> None:
    """Hydra would silently prefer a packaged file of the same name."""
    if not folder.is_dir():
        raise UserError(f"There is no folder {folder} to read configuration from.")
    for path in folder.glob("*/*.yaml"):
        if any(files(package).joinpath(path.parent.name, path.name).is_file() for package in PACKAGES):
            raise UserError(f"{path} has the name of a built-in option, so it would never be read. Rename it.")


def _choices(typed: str, known: Sequence[str] | None, list_all: bool = True) -> str:
    ends = [
        name for name in known or () if name.rpartition(".")[2] == typed.rpartition(".")[2] and name[:3] == typed[:3]
    ]
    nearest = ends or get_close_matches(typed, known or (), 1)
    rest = (
        f"The options are {', '.join(known)}."
        if list_all and known
        else "`millsight train --cfg job` lists the settings."
    )
    return f"Did you mean {' or '.join(map(repr, nearest[:2]))}? {rest}" if nearest else rest


def _keys(config: Any, prefix: str = "") -> Iterator[str]:
    for key, value in config.items():
        yield f"{prefix}{key}"
        if isinstance(value, dict):
            yield from _keys(value, f"{prefix}{key}.")
