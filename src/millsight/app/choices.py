"""What the user has said about a table and its training. It lives in the address, so each tab has its own."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from millsight.app.commands import command
from millsight.app.examples import EXAMPLES
from millsight.app.forms import EMPTY_LIST, Form
from millsight.app.remedies import setting_in_words
from millsight.app.uploads import Uploads
from millsight.errors import UserError

if TYPE_CHECKING:
    from millsight.workflows.targets import Targets

TARGET = "data.target"
OUTCOMES = "data.outcomes"
GROUP = "data.group"
TIME = "data.time"
SHEET = "data.read.sheet"
NAME = "data.name"
# What a column can be: each role's setting, and its words.
ROLES = {
    TARGET: "Target",
    OUTCOMES: "Other result",
    "data.inputs": "Input",
    "data.categories": "Category",
    GROUP: "Lot",
    TIME: "Date",
    "data.ignore": "Leave out",
}
ROLES_OF_ONE_COLUMN = (GROUP, TIME)
NO_COLUMN = ("none", "rows")  # What those two may be in place of a column.
ROLE = "role:"  # These three begin the name of a column's own field.
LOW = "low:"
HIGH = "high:"
METHODS = {"model": "auto", "selector": "none", "optimizer": "tpe"}  # With their defaults.
TRIALS = "optimizer.n_trials"
# Settings that only a remedy's button sets. No other field reaches a workflow, so a form cannot name a file or a class.
ADJUSTMENTS = (
    *("data.task", "data.designed", "data.baseline", "data.bounds", "data.defect", "data.keep_classes"),
    *("preparation.max_missing", "compute.max_hours"),
)


class Choices:
    """A form, tidied: each role's columns are under its setting, and no column has two.

    >>> choices = Choices(Form([("file", "a.csv"), ("role:y", "data.target"), ("role:x", ""), ("low:x", "3")]))
    >>> choices.form.query
    'file=a.csv&data.target=y'
    """

    def __init__(self, sent: Form) -> None:
        self.roles = _roles(sent)
        pairs = [(name, sent.text(name)) for name in ("file", "example", SHEET, NAME, TRIALS)]
        pairs += [(setting, column) for column, setting in self.roles.items()]
        pairs += [(end + target, sent.text(end + target)) for target in self.targets for end in (LOW, HIGH)]
        pairs += [(name, sent.text(name)) for name, default in METHODS.items() if sent.text(name) != default]
        for name in sent.fields:
            if _is_adjustment(name):
                pairs += [(name, value) for value in sent.texts(name)]
            elif name in ROLES_OF_ONE_COLUMN and sent.text(name) in NO_COLUMN and name not in self.roles.values():
                pairs.append((name, sent.text(name)))
        self.form = Form(pair for pair in pairs if pair[1])

    @property
    def targets(self) -> list[str]:
        """The columns to predict."""
        return [column for column, setting in self.roles.items() if setting == TARGET]

    @property
    def title(self) -> str:
        """The table's name."""
        example = EXAMPLES.get(self.form.text("example"))
        return example.title if example else self.form.text("file")

    @property
    def adjustments(self) -> dict[str, str]:
        """The settings that remedies have changed, and that no control shows, each with its words."""
        return {
            name: setting_in_words(name, values)
            for name, values in self.form.fields.items()
            if _is_adjustment(name) or (name in ROLES_OF_ONE_COLUMN and name not in self.roles.values())
        }

    def without(self, setting: str) -> str:
        """The query that undoes one of them."""
        return Form((name, one) for name, values in self.form.fields.items() if name != setting for one in values).query

    def among(self, columns: Collection[str]) -> Choices:
        """Less the roles of columns that the table no longer has, as after its header was moved."""
        lost = {(setting, column) for column, setting in self.roles.items() if column not in columns}
        pairs = ((name, one) for name, values in self.form.fields.items() for one in values)
        return Choices(Form(pair for pair in pairs if pair not in lost))

    def request(self, uploads: Uploads) -> Targets:
        """For `check` and `train`. A limit or a count that is wrong is left out, and its error is put in the form."""
        from millsight.workflows.settings.overrides import DataArguments
        from millsight.workflows.targets import Targets

        form = self.form
        example = form.text("example")
        arguments = DataArguments(
            file=None if example in EXAMPLES else uploads.path(form.text("file")),
            target=self.targets,
            outcome=form.texts(OUTCOMES),
            ignore=form.texts("data.ignore"),
            input=form.texts("data.inputs"),
            category=form.texts("data.categories"),
            group=form.text(GROUP) or None,
            time=form.text(TIME) or None,
            spec=[spec for spec in map(self._spec, self.targets) if spec],
            sheet=form.text(SHEET) or None,
            name=form.text(NAME) or None,
        )
        overrides = self._overrides()
        if example in EXAMPLES:  # Its own roles give way to those on the page.
            overrides.insert(0, f"data={example}")
            overrides += [] if self.targets else [f"{TARGET}=null"]
            overrides += [] if form.texts(OUTCOMES) else [f"{OUTCOMES}={EMPTY_LIST}"]
        return Targets(arguments=arguments, overrides=overrides)

    def _overrides(self) -> list[str]:
        form = self.form
        adjusted = Form((name, one) for name in form.fields if _is_adjustment(name) for one in form.texts(name))
        overrides = adjusted.overrides("")
        for name in METHODS:
            if form.text(name) and not form.text(name).isidentifier():
                raise UserError(f"There is no {name} {form.text(name)!r}.")
            overrides += [f"{name}={one}" for one in form.texts(name)]
        trials = form.whole_number(TRIALS)
        return overrides if trials is None else [*overrides, f"{TRIALS}={trials}"]

    def _spec(self, target: str) -> str | None:
        low, high = (self.form.number(end + target) for end in (LOW, HIGH))
        if low is not None and high is not None and low >= high:
            self.form.errors[HIGH + target] = "The upper limit must be above the lower."
            return None
        ends = ["" if end is None else repr(end).removesuffix(".0") for end in (low, high)]
        return f"{target}={':'.join(ends)}" if any(ends) else None


def command_for(name: str, request: Targets) -> str:
    """The `check` or `train` command."""
    return command(name, *request.arguments.as_words(), *request.overrides)


def _roles(sent: Form) -> dict[str, str]:
    """From a column to its setting. What a remedy has just set comes last, and so counts."""
    stated = [(column, setting) for setting in ROLES for column in sent.texts(setting)]
    stated = [pair for pair in stated if pair[1] not in ROLES_OF_ONE_COLUMN or pair[0] not in NO_COLUMN]
    stated += [(name.removeprefix(ROLE), sent.text(name)) for name in sent.fields if name.startswith(ROLE)]
    roles: dict[str, str] = {}
    for column, setting in sorted(stated, key=lambda pair: pair[1] == sent.remedied):
        if setting in ROLES_OF_ONE_COLUMN:
            roles = {other: role for other, role in roles.items() if role != setting}
        if setting in ROLES:
            roles[column] = setting
    return roles


def _is_adjustment(name: str) -> bool:
    is_reading = name.startswith("data.read.") and name.removeprefix("data.read.").isidentifier()
    return name in ADJUSTMENTS or (is_reading and name != SHEET)
