"""The pages of this section, by the question that each answers."""

from typing import NamedTuple


class Page(NamedTuple):
    """Its `name` is also its module's, its template's and the end of its path."""

    name: str
    title: str
    purpose: str

    @property
    def path(self) -> str:
        """In the app."""
        return f"/use/{self.name}"


MENU = {
    "This batch": (
        Page("batch", "One batch", "Type a batch's values, and see its prediction, its chance of passing and why."),
        Page("predict", "Predict a file", "Add predictions to each row of a table."),
        Page("suggest", "Corrections", "Find the smallest changes that bring each batch within its limits."),
    ),
    "The control plan": (
        Page("best", "Best settings", "Find the best settings, or the cheapest that meet your limits."),
        Page("window", "Operating window", "Find a target and a range for each setting, within which batches pass."),
    ),
    "Trials": (
        Page("plan", "Plan an experiment", "Name your factors, and get a sheet of runs. This needs no model."),
        Page("runs", "Enter results", "Fill in a sheet of runs, then get the next runs or analyse these."),
    ),
    "Over time": (
        Page("monitor", "Monitor", "Check with new rows whether the model still holds."),
        Page("why", "Why it moved", "See why quality moved, or differs between two periods, products or machines."),
        Page("retrain", "Retrain", "Train the model again, with new rows added to its table."),
    ),
}
PAGES = {page.name: page for pages in MENU.values() for page in pages}
