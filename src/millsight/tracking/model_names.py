"""Which names a registered model may have."""

import re

from millsight.errors import UserError
from millsight.findings import Remedy

MAX_NAME_CHARACTERS = 200
ANOTHER_NAME = Remedy("To choose another name", "data.name", placeholder="NAME")


def check_name(name: str) -> None:
    """Refuse a name that MLflow, or a reference such as NAME/3, could not hold."""
    if name.strip() in ("", ".", "..") or len(name) > MAX_NAME_CHARACTERS or re.search(r"[/\\:@#?%]", name):
        raise UserError(
            f"{name!r} cannot name a model. Use up to {MAX_NAME_CHARACTERS} characters, and none of / \\ : @ # ? %.",
            [ANOTHER_NAME],
        )
