"""Names for runs that are ranked together, which say all that differs between them."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from millsight.tracking.runs import sweep_of
from millsight.tracking.tags import LABEL_TAG

PARTS = ("model", "selector", "optimizer")
# Params and settings that do not make a contender: they say where it ran, or follow from the others.
UNSAID = ("data", "target", "validation", "seed", "n_trials", "variant", "data.file", "data.target", "data.name")
UNSAID_GROUPS = ("tuned", "compute", "experiment_name", "hydra")
MAX_CONFIG_WORDS = 4


def run_names(runs: Mapping[str, Any], config_of: Callable[[Any], dict[str, Any]]) -> dict[str, str]:
    """A name for each run, under the same key. `config_of` reads a run's whole configuration, which is slow."""
    sweeps = {sweep_of(run) for run in runs.values()}
    if len(sweeps) == 1 and None not in sweeps:
        names = {key: _label(run) for key, run in runs.items()}
    else:
        differing = _differences({key: run.data.params for key, run in runs.items()}, always=["model"])
        names = {key: " ".join([*_variant(run), *differing[key]]) for key, run in runs.items()}
    namesakes = defaultdict(list)
    for key, name in names.items():
        namesakes[name].append(key)
    for name, keys in namesakes.items():
        if len(keys) > 1:
            differing = _differences({key: _flat(config_of(runs[key])) for key in keys}, always=[])
            names |= {key: " ".join([name, *differing[key][:MAX_CONFIG_WORDS]]) for key in keys}
    return names | {key: run.info.run_name for key, run in runs.items() if _is_renamed(run)}


def is_setting(key: str) -> bool:
    return key not in UNSAID and key.partition(".")[0] not in UNSAID_GROUPS


def _label(run: Any) -> str:
    return run.data.tags.get(LABEL_TAG, run.info.run_name)


def _is_renamed(run: Any) -> bool:
    """Millsight's own name is the version and the label, with the seed and the target if a sweep varied them."""
    params = run.data.params
    own = f"{_label(run)} seed={params.get('seed')} data.target={params.get('data.target')}"
    return not set(re.sub(r"^v[0-9]+ ", "", run.info.run_name).split()) <= set(own.split())


def _variant(run: Any) -> list[str]:
    """A study's own name for the run, if it has one."""
    label = _label(run)
    return (
        [word for word in label.split() if "=" not in word] if "variant" in run.data.params or "=" not in label else []
    )


def _differences(settings: Mapping[str, Mapping[str, str]], *, always: list[str]) -> dict[str, list[str]]:
    """For each run, `name=value` for those of its settings that not all the runs share."""
    names = dict.fromkeys([*PARTS, *sorted({name for own in settings.values() for name in own if is_setting(name)})])
    told = [name for name in names if name in always or len({own.get(name) for own in settings.values()}) > 1]
    return {key: [f"{name}={own[name]}" for name in told if name in own] for key, own in settings.items()}


def _flat(config: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in config.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = "null" if value is None else str(value)
    return flat
