"""Where the store is. This is the one place that asks the environment, the working folder and MLflow's settings."""

import logging
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import mlflow
from mlflow.exceptions import MlflowException
from sqlalchemy.engine import make_url

from millsight.errors import UserError
from millsight.tracking.database import holds_experiment, holds_millsight_runs, sqlite_uri

log = logging.getLogger(__name__)

SQLITE = "sqlite:///"
OWN_DATABASE = Path("mlruns", "mlflow.db")
MLFLOWS_DATABASE = Path("mlflow.db")  # Where plain MLflow records when it is told nothing.
EXPERIMENT_ID_VARIABLE = "MLFLOW_EXPERIMENT_ID"  # `mlflow.set_experiment` sets this.
SECRETS = re.compile(r"(?<=://)(?:[^\s/:]*:\S*|[^\s/]*)@|(?<=password=)[^\s&]+")


@dataclass(frozen=True)
class Address:
    tracking: str
    registry: str
    browser: str | None = None  # The tracking server as a browser reaches it, where that differs.

    @property
    def is_server(self) -> bool:
        return is_server(self.tracking)

    @property
    def shown(self) -> str:
        """For messages."""
        database = database_of(self.tracking)
        return str(database.parent) if database else without_secrets(self.tracking).rstrip("/")

    @property
    def ui(self) -> str:
        """The tracking server's own pages."""
        return without_secrets(self.browser or self.tracking).rstrip("/")


def current_address(*, training: bool = False) -> Address:
    """What `mlflow.set_tracking_uri` or `MLFLOW_TRACKING_URI` names, or else the store in the working folder."""
    tracking = _checked(mlflow.get_tracking_uri()) if mlflow.is_tracking_uri_set() else _local(training)
    registry = os.environ.get("MLFLOW_REGISTRY_URI")  # `mlflow.set_registry_uri` sets this too.
    if not registry and tracking.startswith("databricks"):
        registry = mlflow.get_registry_uri()  # Unity Catalog.
    return Address(
        tracking=tracking,
        registry=_checked(registry) if registry else tracking,
        browser=os.environ.get("MILLSIGHT_UI_URL"),
    )


def is_server(uri: str) -> bool:
    return uri.lower().startswith(("http://", "https://"))


def database_of(uri: str) -> Path | None:
    """The file of a SQLite address."""
    return Path(make_url(uri).database or "") if uri.startswith(SQLITE) else None


def without_secrets(text: str) -> str:
    """The text, less the user and password of any address in it.

    >>> without_secrets("No answer from http://ann:s3/cr@t@mill:5000/api")
    'No answer from http://mill:5000/api'
    """
    return SECRETS.sub("", text)


def _local(training: bool) -> str:
    """Millsight's own store, but MLflow's default one for a program that records its own runs there."""
    has_experiment = holds_experiment(MLFLOWS_DATABASE, os.environ.get(EXPERIMENT_ID_VARIABLE))
    if training and (has_experiment or mlflow.active_run()):
        if OWN_DATABASE.exists():
            log.warning("This run joins your own in ./mlflow.db. Commands in this folder read ./mlruns instead.")
        return sqlite_uri(MLFLOWS_DATABASE)
    if holds_millsight_runs(MLFLOWS_DATABASE) and (not OWN_DATABASE.exists() or has_experiment or _has_recorded()):
        return sqlite_uri(MLFLOWS_DATABASE)
    return sqlite_uri(OWN_DATABASE)


def _has_recorded() -> bool:
    """Whether the calling program has started a run in MLflow's default store."""
    try:
        return mlflow.last_active_run() is not None
    except MlflowException:  # It was in another store.
        return False


def _checked(uri: str) -> str:
    if uri.startswith(SQLITE):
        return _absolute(uri)
    if uri.startswith("databricks"):
        return uri
    scheme = urlsplit(uri.partition("//")[0]).scheme
    if scheme in ("", "file") or len(scheme) == 1:  # One letter is a drive.
        raise UserError(f"MLflow's address names a folder ({uri}). Name a server, or sqlite:///FOLDER/mlflow.db.")
    return uri


def _absolute(uri: str) -> str:
    """An address escapes % and ?, but people paste paths as they are. The reading that exists further is meant."""
    url = make_url(uri)
    escaped = Path(url.database or "").absolute()
    pasted = Path(uri.removeprefix(SQLITE)).absolute()
    if _existing_depth(pasted) > _existing_depth(escaped):
        return sqlite_uri(pasted)
    return make_url(sqlite_uri(escaped)).set(query=url.query).render_as_string()


def _existing_depth(path: Path) -> int:
    return max(len(ancestor.parts) for ancestor in (path, *path.parents) if ancestor.exists())
