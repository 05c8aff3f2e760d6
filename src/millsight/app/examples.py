"""The simulated tables that a new user can try."""

from dataclasses import dataclass
from importlib import import_module

from millsight.app.uploads import Uploads

NEW_ROWS = 30


@dataclass(frozen=True, kw_only=True)
class Example:
    """One of the simulators in `millsight.data`, with the choices that its page begins with."""

    title: str
    about: str
    choices: dict[str, str]


EXAMPLES = {
    "yarn": Example(
        title="Simulated spinning mill",
        about="105 lots of yarn. Which of 30 fibre properties and settings decide its strength?",
        choices={"data.target": "strength", "data.outcomes": "hairiness", "low:strength": "170"},
    ),
    "nozzle": Example(
        title="Simulated nozzle designs",
        about="110 designs with five dimensions each. Which give the air flow that you want?",
        choices={"data.target": "flow"},
    ),
    "carpet": Example(
        title="Simulated carpet mill",
        about="300 blends of dyed wool, each graded. Which will come out off-colour, and why?",
        choices={"data.target": "grade"},
    ),
}


def add_new_rows(name: str, uploads: Uploads) -> None:
    """Put more rows of an example among the uploads, so that there is something to predict and to monitor."""
    from millsight.tables.writing import write_table

    file = f"simulated-{name}-new-rows.csv"
    if file not in uploads.names():
        with uploads.draft(file) as draft:
            write_table(draft, import_module(f"millsight.data.{name}").simulate(NEW_ROWS, seed=1))
            uploads.keep(draft, file)
