"""Digests that say which runs are repeats of one another, and which can be ranked together."""

import hashlib
import json
from collections.abc import Mapping

from millsight.workflows.intake import Intake

KEY_CHARACTERS = 24
INCIDENTAL_SETTINGS = ("seed", "compute", "experiment_name", "data.name", "data.file", "data.spec")
# The settings that came after the first release. At these values, a run is a repeat of one that lacked them.
LATER_DEFAULTS = {"data.bounds": None, "data.designed": None, "data.read.hidden": None}


def config_key(config: Mapping[str, object]) -> str:
    """What runs share that differ only in their seed, or in where and under which name they ran."""
    return _digest(_deciding(config))


def comparable_key(intake: Intake, validation_kind: str) -> str:
    """What runs share that have the same rows, target and kind of validation."""
    data = intake.data
    rows = [data.rows.tolist(), data.y.tolist()]
    return _digest([intake.data_hash, data.target, data.task.labels, rows, validation_kind, data.group_column])


def _deciding(config: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    kept = {}
    for name, value in config.items():
        key = f"{prefix}{name}"
        if key in INCIDENTAL_SETTINGS or (key in LATER_DEFAULTS and value == LATER_DEFAULTS[key]):
            continue
        kept[name] = _deciding(value, f"{key}.") if isinstance(value, Mapping) else value
    return kept


def _digest(value: object) -> str:
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:KEY_CHARACTERS]
