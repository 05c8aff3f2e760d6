"""From overrides and Hydra's files to one job's typed settings."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from importlib.resources import files
from itertools import product
from pathlib import Path
from threading import Lock
from typing import cast

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.initialize import get_gh_backup, restore_gh_from_backup
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.wording import did_you_mean
from millsight.workflows.settings.fields import validated
from millsight.workflows.settings.nested import walk
from millsight.workflows.settings.overrides import key_of, quote
from millsight.workflows.settings.schema import Settings

CONFIG_PACKAGE = "millsight.conf"
STUDIES_PACKAGE = "millsight.experiments"
GROUPS_THAT_SET_MODELS = ("experiment", "variant", "model")
HYDRA_VERSION = "1.3"
GROUPS_WITH_THEIR_OWN_SETTINGS = ("data", "model", "selector", "optimizer", "compute")

_ONE_COMPOSITION_AT_A_TIME = Lock()  # Hydra keeps its state in singletons.


@dataclass(frozen=True, kw_only=True)
class Choices:
    """The option that was chosen from each of Hydra's groups."""

    data: str
    model: str
    selector: str
    optimizer: str
    rules: str


@dataclass(frozen=True, kw_only=True)
class Job:
    """One run's settings, and how the user arrived at them."""

    settings: Settings
    choices: Choices
    overrides: tuple[str, ...]
    config: Mapping[str, object]  # The same settings as Hydra gave them, only to be recorded.

    @classmethod
    def from_hydra(cls, config: DictConfig) -> "Job":
        """From the configuration that Hydra is running. It raises `UserError` for any wrong setting."""
        runtime = HydraConfig.get()
        own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        with readable_errors():
            plain = cast(dict[str, object], OmegaConf.to_container(own, resolve=True))
        chosen = runtime.runtime.choices
        return cls(
            settings=validated(Settings, plain),
            choices=Choices(**{group: chosen.get(group) or "none" for group in Choices.__annotations__}),
            overrides=tuple(runtime.overrides.task),
            config=plain,
        )

    def overrides_key(self, key: str) -> bool:
        """Whether the user set this very setting, or chose from this group."""
        return any(key_of(override) == key for override in self.overrides)

    def overrides_within(self, key: str) -> bool:
        """Whether the user set any setting in this section."""
        return any(key_of(override).startswith(f"{key}.") for override in self.overrides)


def compose(overrides: Sequence[str], config_dir: Path | None = None) -> Job:
    """The job that these overrides describe. `config_dir` holds the user's own options."""
    with readable_errors(overrides, config_dir), _composed(overrides, config_dir) as config:
        return Job.from_hydra(config)


def launcher_of(overrides: Sequence[str], config_dir: Path | None) -> str:
    """The name of the launcher that a sweep with these overrides would have."""
    with readable_errors(overrides, config_dir), _composed(overrides, config_dir) as config:
        return config.hydra.runtime.choices["hydra/launcher"]


def model_classes_of_sweep(overrides: Sequence[str], config_dir: Path | None) -> set[str]:
    """The import paths of the models that a sweep's jobs choose among, those of a study included."""
    with readable_errors(overrides, config_dir):
        typed = _options_of_models(overrides, config_dir)
        with _composed([options[0] for options in typed.values()], config_dir) as config:
            of_study = [f"{key}={value}" for key, value in (config.hydra.sweeper.get("params") or {}).items()]
        options = _options_of_models(of_study, config_dir) | typed
        classes = set()
        for choices in product(*options.values()):
            with _composed(choices, config_dir) as config:
                classes |= {part.get("_target_") for part in config.model.values() if isinstance(part, DictConfig)}
    return classes - {None}


def _options_of_models(overrides: Sequence[str], config_dir: Path | None) -> dict[str, list[str]]:
    """For each group that can decide the model, an override for each of its options among these."""
    chosen = {key_of(override): override for override in overrides if key_of(override) in GROUPS_THAT_SET_MODELS}
    options = {}
    with _composed([], config_dir):
        parser = OverridesParser.create(GlobalHydra.instance().config_loader())
        for key, text in chosen.items():
            [override] = parser.parse_overrides([text])
            values = override.sweep_string_iterator() if override.is_sweep_override() else None
            options[key] = [text] if values is None else [f"{text.partition('=')[0]}={value}" for value in values]
    return {key: texts for key, texts in options.items() if texts}


def check_config_dir(folder: Path) -> None:
    """Hydra would silently prefer a packaged file of the same name."""
    if not folder.is_dir():
        raise UserError(f"There is no folder {folder} to read configuration from.")
    for path in folder.glob("*/*.yaml"):
        for package in (CONFIG_PACKAGE, STUDIES_PACKAGE):
            if files(package).joinpath(path.parent.name).joinpath(path.name).is_file():
                raise UserError(f"{path} has the name of a built-in option, so it would never be read. Rename it.")


@contextmanager
def readable_errors(overrides: Sequence[str] = (), config_dir: Path | None = None) -> Iterator[None]:
    """Turn what Hydra raises over these overrides into one plain message."""
    try:
        yield
    except MissingConfigException as error:
        raise _unknown_option(error) from error
    except OverrideParseException as error:
        raise UserError(
            f"{error.override!r} is not a setting of the form name=value. Quote text: name='a (b)'."
        ) from error
    except YAMLError as error:
        raise UserError(f"A YAML file cannot be read: {' '.join(str(error).split())}") from error
    except (HydraException, OmegaConfBaseException) as error:
        if unknown := re.match(r"Could not override '(.+?)'", str(error)):
            raise _unknown_setting(unknown[1], overrides, config_dir) from error
        if ambiguous := re.match(r"Ambiguous value for argument '(.+)'", str(error)):
            raise UserError(f"{ambiguous[1]} gives several values.", [Remedy("To try each of them", "-m")]) from error
        raise UserError(str(error).splitlines()[0]) from error
    except ValueError as error:
        if str(error).startswith("Config group override must be"):
            raise UserError("A group's option is a name, such as selector=none, and never null or a number.") from error
        raise


@contextmanager
def _composed(overrides: Sequence[str], config_dir: Path | None) -> Iterator[DictConfig]:
    """Hydra as if it ran this configuration. The caller may be a Hydra application, and gets its own state back."""
    words = list(overrides)
    if config_dir is not None:
        check_config_dir(config_dir)
        words.append(f"hydra.searchpath=[pkg://{STUDIES_PACKAGE},{quote(f'file://{config_dir.resolve()}')}]")
    with _ONE_COMPOSITION_AT_A_TIME:
        callers_hydra = get_gh_backup()
        callers_config = HydraConfig.instance().cfg
        GlobalHydra.instance().clear()
        try:
            with hydra.initialize_config_module(CONFIG_PACKAGE, version_base=HYDRA_VERSION):
                config = hydra.compose("config", words, return_hydra_config=True)
                HydraConfig.instance().set_config(config)
                yield config
        finally:
            HydraConfig.instance().cfg = callers_config
            restore_gh_from_backup(callers_hydra)


def _unknown_option(error: MissingConfigException) -> UserError:
    group, _, option = str(error.missing_cfg_file).rpartition("/")
    sentences = [f"{group or 'The configuration'} has no option {option!r}."]
    if error.options:
        sentences += [did_you_mean(option, error.options), f"The options are {', '.join(error.options)}."]
    return UserError(" ".join(filter(None, sentences)))


def _unknown_setting(typed: str, overrides: Sequence[str], config_dir: Path | None) -> UserError:
    """A key that only lacks its middle, as model.C does, is nearer than any other."""
    choices = [word for word in overrides if key_of(word) in GROUPS_WITH_THEIR_OWN_SETTINGS and "," not in word]
    with _composed(choices, config_dir) as config:
        known = [key for key, _ in walk(cast(dict[str, object], OmegaConf.to_container(config)))]
    alike = get_close_matches(typed, [key for key in known if _ends(key) == _ends(typed)], cutoff=0)
    question = f"Did you mean {alike[0]!r}?" if alike else did_you_mean(typed, known)
    listing = Remedy("To list the settings", "millsight train", ("--cfg", "job"))
    return UserError(f"There is no setting {typed!r}. {question}".strip(), [listing])


def _ends(key: str) -> tuple[str, str]:
    parts = key.split(".")
    return parts[0], parts[-1]
