"""Load the heavy libraries behind the first page. A page that needs them waits, since two threads that import the same
package at once may each see half of it."""

import threading
from collections.abc import Callable
from importlib import import_module

from millsight.startup import collect_as_usual

FOR_TABLES = ("millsight.workflows.check", "millsight.tables.writing", "millsight.data.yarn")
FOR_MODELS = (
    "millsight.tracking.store",
    "millsight.tracking.saved",
    "millsight.report.banner",
    "millsight.tracking.serving.ui",
    "millsight.workflows.recorded",
    "millsight.workflows.models",
    "millsight.workflows.promote",
    "millsight.workflows.rollback",
    "millsight.workflows.predict",
)
FOR_JOBS = ("millsight.workflows.train_several", "millsight.report.figures.for_run", "millsight.tracking.store")


class Libraries:
    """Those of the server's own process."""

    def __init__(self) -> None:
        self._for_tables = threading.Event()
        self._for_models = threading.Event()

    def load(self, *, then: Callable[[], None]) -> None:
        """Begin, in another thread. `then` is called once tables can be read."""
        threading.Thread(target=self._load, args=(then,), daemon=True).start()

    def wait_for_tables(self) -> None:
        """Until files can be read and checked."""
        self._for_tables.wait()

    def wait_for_models(self) -> None:
        """Until the store can be opened, and models can predict."""
        self._for_models.wait()

    def _load(self, then: Callable[[], None]) -> None:
        try:
            for module in FOR_TABLES:
                import_module(module)
            import_module("millsight.workflows.settings.compose").compose([])  # Hydra loads its own on first use.
            self._for_tables.set()
            then()
            for module in FOR_MODELS:
                import_module(module)
            collect_as_usual()
        finally:  # A broken library is reported by the page that needs it.
            self._for_tables.set()
            self._for_models.set()
