"""Findings and errors in the app's words: each remedy is a button or a link, never a flag."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from millsight.findings import Finding, Remedy

# Where the app does what another command would, and the link's words. A remedy's value is the model.
COMMAND_PAGES = {
    "millsight train": ("/", "Train a model"),
    "millsight models": ("/models", "See the models"),
    "millsight promote": ("/models", "Go to the models"),
    "millsight rollback": ("/models", "Go to the models"),
    "millsight retrain": ("/use/retrain", "Retrain"),
    "millsight why": ("/use/why", "See why"),
    "millsight design sample": ("/use/plan", "Plan an experiment"),
}
# A button's words, by setting and value. {} is the value, and a value of None stands for any other.
BUTTONS: dict[tuple[str, object], str] = {
    ("data.target", None): "Predict {}",
    ("data.outcomes", None): "Mark {} as another result",
    ("data.ignore", None): "Leave {} out",
    ("data.inputs", None): "Use {} as an input",
    ("data.categories", None): "Read {} as names",
    ("data.group", "none"): "There are no lots",
    ("data.group", None): "Use {} as the lot",
    ("data.time", "none"): "The order does not matter",
    ("data.time", "rows"): "The rows are in time order",
    ("data.time", None): "Use {} as the date",
    ("data.task", "regression"): "Treat it as a measurement",
    ("data.task", "classification"): "Treat it as classes",
    ("data.designed", False): "It is not a designed experiment",
    ("data.designed", True): "It is a designed experiment",
    ("data.baseline", "none"): "Compare with the overall mean",
    ("data.bounds", "none"): "It has no bounds",
    ("data.keep_classes", ()): "Use all rows",
    ("data.read.day_first", True): "The day comes first",
    ("data.read.day_first", False): "The month comes first",
    ("data.read.decimal", None): "The decimal mark is a {}",
    ("data.read.header", None): "The names are in row {}",
    ("data.read.hidden", "drop"): "Leave hidden cells out",
    ("data.read.hidden", "keep"): "Read hidden cells too",
    ("data.read.totals", "drop"): "Leave these rows out",
    ("data.read.totals", "keep"): "Keep these rows",
    ("data.read.sentinels", ()): "Keep these numbers",
    ("data.read.units", False): "That row is not units",
    ("data.read.units", True): "That row holds units",
    ("data.read.text", None): "Read {} as text",
    ("data.read.numbers", None): "Read {} as numbers",
    ("preparation.max_missing", None): "Keep these columns",
    ("model", "auto"): "Use the automatic model",
    ("optimizer", "none"): "Train without tuning",
    ("selector", None): "Select inputs with {}",
    ("--force", None): "Go ahead",
}
# What to type, for a remedy whose value the user must choose.
PROMPTS = {
    "data.baseline": "The column to compare by",
    "data.bounds": "Least and greatest, such as 0:100",
    "data.defect": "The class that is a defect",
    "data.keep_classes": "The classes, with commas between",
    "data.name": "The model's name",
    "data.read.encoding": "The encoding, such as cp1252 or gbk",
    "data.read.header": "The number of the row of names",
    "data.read.missing": "What means a blank, with commas between",
    "data.read.separator": "Comma, semicolon, tab or space",
    "data.read.sheet": "The sheet",
    "data.read.skip_rows": "Row numbers, with commas between",
    "compute.max_hours": "Hours to allow",
}
# The kinds of findings that only say how an ordinary table was understood.
ROUTINE_KINDS = ("timestamp", "identifier", "lot", "bookkeeping")
ROUTINE_OPENINGS = re.compile(r"Read as titles or units|Rows with one .* share a fold|.* orders the rows in time\.$")
SWITCHES = ("--force", "--cheapest")
MAX_NAMES_ON_A_BUTTON = 3


@dataclass(frozen=True, kw_only=True)
class Offer:
    """One remedy, as a link if it has a `path`, as a field and a button if it has a `prompt`, or as a button."""

    label: str
    setting: str = ""
    value: str = ""  # As JSON.
    prompt: str = ""
    is_column: bool = False  # Whether the prompt is for one of the table's columns.
    path: str = ""


def offers(remedies: Iterable[Remedy]) -> dict[str, list[Offer]]:
    """By purpose. A remedy that the app has no words for, such as an option whose field is on the page, is left out.

    >>> offers([Remedy("If it is a name", "data.categories", ("press",))])["If it is a name"][0].label
    'Read “press” as names'
    """
    by_purpose: dict[str, list[Offer]] = {}
    for remedy in remedies:
        offer = _offer(remedy)
        if offer is not None:
            by_purpose.setdefault(remedy.purpose, []).append(offer)
    return by_purpose


def is_routine(finding: Finding) -> bool:
    """Whether its remedies are so seldom wanted that they may be folded away."""
    is_usual = finding.kind in ROUTINE_KINDS or ROUTINE_OPENINGS.match(finding.message) is not None
    return is_usual and not finding.blocking


def setting_in_words(setting: str, texts: list[str]) -> str:
    """What a remedy has set, from the field that holds it.

    >>> setting_in_words("data.read.day_first", ["true"]), setting_in_words("data.bounds", ["0:100"])
    ('The day comes first', 'Bounds: 0:100')
    """
    values: dict[str, object] = {"true": True, "false": False, "[]": ()}
    value = values.get(texts[0], texts[0]) if len(texts) == 1 else tuple(texts)
    words = _words(setting, value)
    return words or f"{setting.rpartition('.')[2].replace('_', ' ').capitalize()}: {', '.join(texts)}"


def _words(setting: str, value: object) -> str:
    words = BUTTONS.get((setting, value)) or BUTTONS.get((setting, None), "")
    return words.format(_named(setting, value))


def _offer(remedy: Remedy) -> Offer | None:
    setting = remedy.setting
    if setting in COMMAND_PAGES:
        path, label = COMMAND_PAGES[setting]
        return Offer(label=label, path=path)
    if remedy.value is None and setting not in SWITCHES:
        is_column = remedy.placeholder == "COLUMN" and setting.startswith("data.")
        prompt = PROMPTS.get(setting, "Which column" if is_column else "")
        label = BUTTONS.get((setting, None), "Apply").format("it") if is_column else "Apply"
        return Offer(label=label, setting=setting, prompt=prompt, is_column=is_column) if prompt else None
    value = tuple(remedy.value) if isinstance(remedy.value, list) else remedy.value  # A list, if it was read from JSON.
    words = _words(setting, value)
    if not words and not setting.startswith(("data.read.", "--")):
        return None
    return Offer(label=words or "Do so", setting=setting, value=json.dumps(value))


def _named(setting: str, value: object) -> str:
    if setting in ("data.read.decimal", "data.read.header"):
        return str(value)
    names = value if isinstance(value, tuple) else (value,)
    if len(names) > MAX_NAMES_ON_A_BUTTON:
        return f"these {len(names)} columns"
    return ", ".join(f"“{name}”" for name in names)
