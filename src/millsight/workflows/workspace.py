"""All that a workflow knows of the world beyond its request."""

import os
import threading
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from millsight.errors import Cancelled
from millsight.findings import ignore
from millsight.tracking.caller import Caller
from millsight.tracking.places import resolved
from millsight.workflows.clerk import clerks_desk, clerks_model_folder
from millsight.workflows.events import Event
from millsight.workflows.settings.arguments import wrong_type

if TYPE_CHECKING:
    from millsight.tracking.address import Address
    from millsight.tracking.desk import Desk
    from millsight.tracking.store import Store

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Workspace:
    """A folder with its store, a listener to progress, and a way to stop the work.

    Threads may work at once, in one workspace or in several.

    Parameters
    ----------
    folder : str or path, default="."
        Relative paths start here, and its `mlruns` holds the cache and, unless `caller` names another, the store.
    caller : millsight.tracking.caller.Caller, optional
        Another store's address, and an experiment or a run to record under. By default there is none, whatever the
        environment says.
    on_event : callable, optional
        Called with each `Progress` (`stage`, `done`, `total`, `has_ended`), `Estimate` (`seconds`), `NextTarget`
        of several (`name`, `position`, `total`), and `Finding` about the store. It may be called from another thread.

    Examples
    --------
    >>> import millsight
    >>> events = []
    >>> workspace = millsight.Workspace(on_event=events.append)
    >>> result = millsight.train(overrides=["model=linear", "optimizer=none", "compute.workers=1"], workspace=workspace)
    >>> events[-1]
    Progress(stage='Fits', done=6, total=6, has_ended=True)
    """

    folder: PathLike = "."
    _: KW_ONLY
    caller: Caller = field(default_factory=Caller)
    on_event: Callable[[Event], None] = ignore
    _cancelled: threading.Event = field(default_factory=threading.Event, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.folder, str | os.PathLike):
            raise wrong_type("folder", "a path", self.folder)
        if not callable(self.on_event):
            raise wrong_type("on_event", "a function of one event", self.on_event)

    def cancel(self) -> None:
        """Stop all work here, from any thread, after the fit or the batch of trials in hand. It cannot be undone."""
        self._cancelled.set()

    def checkpoint(self) -> None:
        """Raise `Cancelled` if the work is to stop. A workflow calls this between steps, and before it writes."""
        if self._cancelled.is_set():
            raise Cancelled("The work was cancelled.")

    def resolve(self, path: PathLike) -> Path:
        """Where a path that the user gave leads."""
        return Path(self.folder, Path(path).expanduser())

    @property
    def own_folder(self) -> Path:
        """Where Millsight keeps its files."""
        return resolved(self.resolve("mlruns"))

    def address(self, *, training: bool = False) -> "Address":
        """Where the store is."""
        from millsight.tracking.address import locate

        return locate(Path(self.folder), self.caller, training=training)

    def open_store(self, *, create: bool = False) -> "Store":
        """Open the store, which loads MLflow. Only training and a campaign may `create` it."""
        from millsight.tracking.store import open_store

        self.checkpoint()
        return open_store(self.address(training=create), create=create, notify=self.on_event)

    def fetch_model(self, reference: str) -> Path:
        """A local folder with the files of a model that is in the store."""
        self.checkpoint()
        if folder := clerks_model_folder(Path(self.folder), self.caller, reference):
            return folder
        from millsight.tracking.model_files import model_folder

        return model_folder(self.open_store(), reference)

    def open_desk(self, *, create: bool = False) -> "Desk":
        """The store for those who need only plain data from it. A command's clerk, if it has one, opens it."""
        self.checkpoint()
        if desk := clerks_desk(Path(self.folder), self.caller, create=create):
            return desk
        from millsight.tracking.desk import open_desk

        return open_desk(Path(self.folder), self.caller, create=create, notify=self.on_event)
