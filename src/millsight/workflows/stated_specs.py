"""The specifications that the user states, as `COLUMN=LOW:HIGH`, and which of them is the target's."""

from collections.abc import Collection

from millsight.dataset.dataset import Dataset
from millsight.dataset.spec import Spec, spec_of
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.names import fitting, match_column
from millsight.wording import listing
from millsight.workflows.settings.schema import DataSettings

UNUSED_SPEC = "unused_spec"


def target_spec(settings: DataSettings, data: Dataset, columns: Collection[str]) -> tuple[Spec | None, list[Finding]]:
    """One for another result is checked and passed over, so that one list serves whichever of them is the target."""
    known = list(dict.fromkeys([*columns, data.target]))
    results = {data.target, *(fit for name in settings.outcomes for fit in fitting(name, known))}
    specs: dict[str, Spec] = {}
    for text in settings.spec:
        typed = column_of(text)
        name = data.target if typed is None else match_column(typed, known)
        if name not in results:
            remedy = Remedy("To predict it too", "data.target", name)
            raise UserError(f"A specification is for a result, and {name!r} is not a target.", [remedy])
        if name in specs:
            raise UserError(f"{name!r} has two specifications. Give both limits in one, as LOW:HIGH.")
        specs[name] = _parse_limits(name, text.rpartition("=")[2])

    spec = specs.pop(data.target, None)
    if spec is not None and data.task.is_classification:
        remedy = Remedy("If it is a measurement", "data.task", "regression")
        raise UserError(f"A specification is for a quantity, and {data.target!r} is read as classes.", [remedy])
    return spec, [_unused(name) for name in specs]


def column_of(text: str) -> str | None:
    """The name before the limits, which may itself hold a sign. None if there are only limits.

    >>> column_of("a=b=1:2"), column_of("1:2")
    ('a=b', None)
    """
    name, sign, _ = text.rpartition("=")
    return name.strip() if sign else None


def _parse_limits(name: str, limits: str) -> Spec:
    ends = [end.strip() or None for end in limits.split(":")]
    spec = spec_of(name, *ends) if len(ends) == 2 else None
    if spec is None:
        forms = listing([f"{name}=LOW:HIGH", f"{name}=LOW:", f"{name}=:HIGH"])
        raise UserError(f"{limits!r} is no specification. Write one of {forms}.")
    return spec


def _unused(name: str) -> Finding:
    message = f"The specification of {name!r} was not used, as it is not a target."
    return Finding(UNUSED_SPEC, message, columns=(name,), remedies=(Remedy("To use it", "data.target", name),))
