"""What the user should know about a table or a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """Something in the data that could mislead, with what was done about it or what to type."""

    kind: str
    message: str
    action: str = ""
    columns: tuple[str, ...] = ()
    blocking: bool = False
