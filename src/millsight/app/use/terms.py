"""Read the parts that several forms share into the texts of the command line's options.

A request and its command are made from the same texts, so that they cannot differ.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from millsight.app.commands import option
from millsight.app.forms import Form
from millsight.app.site import Site
from millsight.app.use.choosing import Model
from millsight.report.batch.fields import PERCENT, Field
from millsight.wording import compact
from millsight.workflows.new_rows import NewRows
from millsight.workflows.settings.reading import FileSettings

TYPED_DIGITS = 14
N_RULES = 3
OPERATORS = ("+", "-", "*", "/")
SIGNS = ("<=", ">=", "==")
AIM_OPTIONS = {"max": "--maximize", "min": "--minimize", "cheapest": "--cheapest"}


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What a batch must meet: the main model's own limits, and those on other outcomes."""

    low: str | None
    high: str | None
    wanted: str | None
    others: list[str]
    level: float | None

    @property
    def words(self) -> list[str]:
        """As options."""
        own = [*option("--min", [self.low]), *option("--max", [self.high]), *option("--class", [self.wanted])]
        return [*own, *option("--limit", self.others), *option("--level", [self.level])]


def as_text(value: float | None) -> str:
    """Nothing for None."""
    return "" if value is None else compact(value, TYPED_DIGITS)


def value_of(form: Form, name: str, field: Field) -> float | None:
    """A number that is typed in the column's own unit."""
    value = form.number(name)
    return value / PERCENT if value is not None and field.is_share else value


def read_ends(form: Form, prefix: str, field: Field) -> tuple[str, str]:
    """The fields `low` and `high`. Either may be empty."""
    low = value_of(form, f"{prefix}low", field)
    high = value_of(form, f"{prefix}high", field)
    if low is not None and high is not None and low >= high:
        form.errors[f"{prefix}high"] = "This must be above the lowest."
    return as_text(low), as_text(high)


def read_range(form: Form, prefix: str, field: Field) -> str:
    """LOW:HIGH[:STEP], or nothing if all three are blank."""
    low, high = read_ends(form, prefix, field)
    step = value_of(form, f"{prefix}step", field)
    if step is not None and step <= 0:
        form.errors[f"{prefix}step"] = "Type a number above zero."
    if step is not None:
        return f"{low}:{high}:{as_text(step)}"
    return f"{low}:{high}" if low or high else ""


def read_rows(site: Site, form: Form, model: Model) -> tuple[NewRows, list[str]]:
    """The form's file, and the words that name it. If the form has errors, they mean nothing."""
    paths = []
    for name in ("file", *(f"join-{position}" for position in range(model.n_joined_files))):
        with form.checking(name):
            paths.append(site.uploads.path(form.text(name)))
    file, *joined = paths or [""]
    settings = FileSettings()
    with form.checking():
        settings = FileSettings.from_overrides(form.overrides(), join=joined)
    return NewRows(file, settings), [file, *form.overrides(), *option("--join", joined)]


def read_limits(form: Form, model: Model, *, required: bool) -> Limits:
    """A blank limit is the saved one. With `required`, a quantity must have one or the other."""
    low, high = _own_limits(form, "", model)
    if required and not (low or high or model.bundle.spec or model.labels):
        form.errors.setdefault("low", "Give the lowest or the highest that passes, or both.")
    others = []
    for other in model.others:
        if other.reference in form.texts("other"):
            prefix = f"{other.reference}-"
            least, most = _own_limits(form, prefix, other)
            if not (least or most or other.bundle.spec or other.labels):
                form.errors.setdefault(f"{prefix}low", "Give the lowest or the highest that passes, or both.")
            others.append(f"{other.reference}={least}:{most}" if least or most else other.reference)
    wanted = form.required("wanted", "Choose one.") if len(model.labels) > 2 else None
    return Limits(low=low or None, high=high or None, wanted=wanted, others=others, level=_share(form, "level"))


def read_controls(form: Form, fields: Iterable[Field]) -> tuple[list[str], list[str]]:
    """The ticked inputs that may move, each with any bounds, and those that are held at a value."""
    controls = []
    fixed = []
    ticked = form.texts("--control")
    for field in (field for field in fields if field.name in ticked):
        prefix = f"{field.key}-"
        bounds = read_range(form, prefix, field)
        held = form.text(f"{prefix}held") if field.levels else as_text(value_of(form, f"{prefix}held", field))
        if held and bounds:
            form.errors[f"{prefix}held"] = "Either hold it, or give it a range."
        if held:
            fixed.append(f"{field.name}={held}")
        else:
            controls.append(f"{field.name}={bounds}" if bounds else field.name)
    return controls, fixed


def read_movers(form: Form, fields: Iterable[Field]) -> list[str]:
    """As `read_controls`, where there must be one, and none can be held."""
    controls, _ = read_controls(form, fields)
    if not controls:
        form.errors["--control"] = "Tick at least one."
    return controls


def read_prices(form: Form, fields: Iterable[Field]) -> list[str]:
    """Each is typed for one unit as the table shows it, which for a percentage is a hundredth."""
    prices = []
    for field in fields:
        price = form.number(f"{field.key}-price")
        if price is not None:
            prices.append(f"{field.name}={as_text(price * PERCENT if field.is_share else price)}")
    return prices


def read_rules(form: Form, fields: Mapping[str, Field]) -> list[str]:
    """Constraints on one column, or on two. `fields` are by the values that the form's lists give them."""
    rules = []
    for prefix in (f"rule{count}-" for count in range(1, N_RULES + 1)):
        first, operator, second, sign = (form.text(prefix + part) for part in ("first", "operator", "second", "sign"))
        if not (first or second or form.text(f"{prefix}bound")):
            continue
        chosen = {"first": first, **({"second": second} if second else {})}
        faults = {prefix + part: "Choose one that has a name." for part, key in chosen.items() if key not in fields}
        form.errors |= faults
        form.required(f"{prefix}bound", "Type a number.")
        if faults or sign not in SIGNS or operator not in OPERATORS:
            continue
        left = f" {operator} ".join(_quoted(fields[key].name) for key in chosen.values())
        has_own_unit = not second or operator in "+-"
        bound = value_of(form, f"{prefix}bound", fields[first]) if has_own_unit else form.number(f"{prefix}bound")
        rules.append(f"{left} {sign} {as_text(bound)}")
    return rules


def numeric(fields: Iterable[Field]) -> dict[str, Field]:
    """Those that a rule or a price can be on, by their keys."""
    return {field.key: field for field in fields if field.usual}


def read_aim(form: Form, target: Field) -> tuple[str | float, list[str]]:
    """As a request takes it, and as options."""
    aim = form.text("aim")
    if aim in AIM_OPTIONS:
        return aim, [AIM_OPTIONS[aim]]
    if aim != "value":
        form.errors["aim"] = "Choose one."
        return aim, []
    form.required("value", "Type the value to aim at.")
    value = as_text(value_of(form, "value", target) or 0.0)
    return float(value), option("--value", [value])


def _own_limits(form: Form, prefix: str, model: Model) -> tuple[str, str]:
    if model.labels:
        return "", as_text(_share(form, f"{prefix}high"))
    return read_ends(form, prefix, model.target)


def _share(form: Form, name: str) -> float | None:
    """From a field of percentages."""
    value = form.number(name)
    if value is not None and not 0 < value < PERCENT:
        form.errors[name] = "Type a number above 0 and below 100."
    return None if value is None else float(as_text(value / PERCENT))


def _quoted(name: str) -> str:
    return f"`{name}`" if "`" not in name else repr(name)


def read_count(form: Form, *, usual: int, most: int) -> int:
    """How many designs or runs are wanted."""
    count = form.whole_number("count") or usual
    if count > most:
        form.errors["count"] = f"Type a whole number from 1 to {most}."
    return count
