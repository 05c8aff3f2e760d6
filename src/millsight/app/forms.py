"""What a form holds, and what is wrong with it."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated
from urllib.parse import parse_qsl, urlencode

from fastapi import Depends, Request

from millsight.errors import ReadableError, UserError
from millsight.shell import quote_in_override

MAX_FORM_BYTES = 5_000_000
# A remedy's button sends the form as it was, the setting, and either the remedy's own value or one that was typed.
STATE = "remedy-state"
SETTING = "remedy-setting"
VALUE = "remedy-value"
TYPED = "remedy-typed"
EMPTY_LIST = "[]"
READING = "data.read."
LIST_SETTINGS = (
    *(READING + name for name in ("missing", "not_missing", "sentinels", "text", "numbers", "skip_rows")),
    "data.keep_classes",
)
COLUMN_LISTS = ("data.target", "data.outcomes", "data.inputs", "data.categories", "data.ignore")
AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


class Form:
    """Fields by name, each with any number of values.

    >>> form = Form([("--min", "4,5"), ("--max", "many")])
    >>> form.number("--min"), form.number("--max"), form.errors
    (4.5, None, {'--max': 'Type a number, such as 12.5.'})
    """

    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        self.fields: dict[str, list[str]] = {}
        for name, value in pairs:
            self.fields.setdefault(name, []).append(value)
        self.remedied = ""  # The setting that a remedy's button has just changed.
        self.errors: dict[str, str] = {}
        self.problem: ReadableError | None = None  # One that belongs to no field, or has remedies.

    @classmethod
    def parse(cls, query: str) -> "Form":
        """From a query or a form's body. If a remedy's button sent it, the remedy is applied."""
        sent = cls(parse_qsl(query, keep_blank_values=True))
        if SETTING not in sent.fields:
            return sent
        form = cls(parse_qsl(sent.text(STATE), keep_blank_values=True))
        setting = sent.text(SETTING)
        if TYPED in sent.fields:
            typed = sent.text(TYPED)
            form.apply(setting, re.split(r"\s*[,;]\s*", typed) if setting in LIST_SETTINGS else typed)
            return form
        try:
            form.apply(setting, json.loads(sent.text(VALUE)))
        except ValueError:
            raise UserError("This address is damaged. Go back, and try again.") from None
        return form

    @property
    def query(self) -> str:
        """The fields that are not blank, as in an address."""
        return urlencode([(name, value) for name, values in self.fields.items() for value in values if value])

    @property
    def is_valid(self) -> bool:
        """Whether nothing has been found wrong so far."""
        return not self.errors and self.problem is None

    def text(self, name: str, default: str = "") -> str:
        """The field's last value."""
        return self.fields.get(name, [default])[-1].strip()

    def texts(self, name: str) -> list[str]:
        """All its values that are not blank, as of boxes that share a name."""
        return [value for value in self.fields.get(name, []) if value.strip()]

    def is_on(self, name: str) -> bool:
        """Whether a box is ticked."""
        return self.text(name) not in ("", "false")

    def required(self, name: str, message: str = "Fill this in.") -> str:
        """The field's text. A blank is an error."""
        if not self.text(name):
            self.errors[name] = message
        return self.text(name)

    def number(self, name: str) -> float | None:
        """With a decimal point or comma. None for a blank, or for an error."""
        text = self.text(name).replace("−", "-")
        if not text:
            return None
        if AMBIGUOUS_NUMBER.fullmatch(text):
            self.errors[name] = (
                f"Type {text.replace(',', '')} or {text.replace(',', '.')}: the comma could mean either."
            )
            return None
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if math.isfinite(value):
            return value
        self.errors[name] = "Type a number, such as 12.5."
        return None

    def whole_number(self, name: str, *, least: int = 1) -> int | None:
        """None for a blank, or for an error."""
        value = self.number(name)
        if value is not None and value.is_integer() and value >= least:
            return int(value)
        if self.text(name):
            self.errors[name] = f"Type a whole number from {least} up."
        return None

    def apply(self, setting: str, value: object) -> None:
        """Set a field as a remedy says: a list is added to what is there, and an empty one empties it."""
        self.remedied = setting
        if setting in COLUMN_LISTS and isinstance(value, str):
            value = [value]
        if not isinstance(value, list | tuple):
            self.fields[setting] = [_as_text(value)]
        elif not value:
            self.fields[setting] = [EMPTY_LIST]
        else:
            earlier = [text for text in self.texts(setting) if text != EMPTY_LIST]
            self.fields[setting] = list(dict.fromkeys([*earlier, *map(_as_text, value)]))

    def overrides(self, prefix: str | tuple[str, ...] = READING) -> list[str]:
        """The fields whose names start so, as `name=value` words for a workflow and for the command.

        >>> Form([("data.read.decimal", "comma"), ("data.read.missing", "n.d."), ("file", "a.csv")]).overrides()
        ['data.read.decimal=comma', "data.read.missing=['n.d.']"]
        """
        words = []
        for name in self.fields:
            values = [_as_word(text) for text in self.texts(name) if text != EMPTY_LIST]
            if not name.startswith(prefix) or not self.texts(name):
                continue
            is_list = name in LIST_SETTINGS or not values
            words.append(f"{name}=[{','.join(values)}]" if is_list else f"{name}={values[-1]}")
        return words

    @contextmanager
    def checking(self, field: str | None = None) -> Iterator[None]:
        """Keep a workflow's error, to show it beside this field. It goes above if there is none, or it has remedies."""
        try:
            yield
        except ReadableError as error:
            if field is not None and all(one.setting == field and one.value is None for one in error.remedies):
                self.errors[field] = error.message
            else:
                self.problem = error


async def _filled(request: Request) -> Form:
    if request.method != "POST":
        return Form.parse(request.url.query)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_FORM_BYTES:
            raise UserError("The form holds too much text. Put a table in a file instead.")
    return Form.parse(body.decode(errors="replace"))


Filled = Annotated[Form, Depends(_filled)]  # A POST's body, or else the address's query.


def _as_text(value: object) -> str:
    if value is None:
        return "true"  # An option that takes no value.
    return str(value).lower() if isinstance(value, bool) else str(value)


def _as_word(text: str) -> str:
    """Quoted unless it is a plain word or number."""
    if re.fullmatch(r"[A-Za-z][\w-]*|-?(0|[1-9]\d*)(\.\d+)?", text, re.ASCII):
        return text
    return quote_in_override(text)
