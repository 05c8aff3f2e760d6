"""Names for runs that are ranked together, which say all that differs between them."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from millsight.tracking.entities import Run
from millsight.tracking.run_search import shared_sweep
from millsight.tracking.tags import LABEL_TAG
from millsight.workflows.run_params import PARTS, is_setting
from millsight.workflows.settings.nested import walk

MAX_CONFIG_WORDS = 4


def run_names(runs: Mapping[str, Run], config_of: Callable[[Run], Mapping[str, object]]) -> dict[str, str]:
    """A name for each run, under the same key. `config_of` reads a run's whole configuration, which is slow."""
    names = _names_from_params(runs)
    namesakes = defaultdict(list)
    for key, name in names.items():
        namesakes[name].append(key)
    for name, keys in namesakes.items():
        if len(keys) > 1:
            differing = _differences({key: _flat(config_of(runs[key])) for key in keys})
            names |= {key: " ".join([name, *differing[key][:MAX_CONFIG_WORDS]]) for key in keys}
    return names | {key: run.info.run_name for key, run in runs.items() if _is_renamed(run)}


def _names_from_params(runs: Mapping[str, Run]) -> dict[str, str]:
    """The runs of one sweep are already labelled with what varies."""
    if shared_sweep(runs.values()):
        return {key: _label(run) for key, run in runs.items()}
    differing = _differences({key: run.data.params for key, run in runs.items()}, always=["model"])
    return {key: " ".join([*_variant(run), *differing[key]]) for key, run in runs.items()}


def _label(run: Run) -> str:
    return run.data.tags.get(LABEL_TAG, run.info.run_name)


def _is_renamed(run: Run) -> bool:
    """Millsight's own name is the version and the label, with the seed and the target if those varied."""
    params = run.data.params
    own_words = f"{_label(run)} seed={params.get('seed')} data.target={params.get('data.target')}".split()
    words = re.sub(r"^v[0-9]+ ", "", run.info.run_name).removeprefix(f"{params.get('target')}: ").split()
    return not set(words) <= set(own_words)


def _variant(run: Run) -> list[str]:
    """A study's own name for the run, if it has one."""
    label = _label(run)
    if "variant" in run.data.params or "=" not in label:
        return [word for word in label.split() if "=" not in word]
    return []


def _differences(settings: Mapping[str, Mapping[str, str]], *, always: Collection[str] = ()) -> dict[str, list[str]]:
    """For each run, `name=value` for those of its settings that not all the runs share."""
    others = {name for own in settings.values() for name in own if is_setting(name) and name not in PARTS}
    shown = []
    for name in [*PARTS, *sorted(others)]:
        values = {own.get(name) for own in settings.values()}
        if name in always or len(values) > 1:
            shown.append(name)
    return {key: [f"{name}={own[name]}" for name in shown if name in own] for key, own in settings.items()}


def _flat(config: Mapping[str, object]) -> dict[str, str]:
    settings = ((key, value) for key, value in walk(config) if not isinstance(value, Mapping))
    return {key: "null" if value is None else str(value) for key, value in settings}
