"""Where the store is, for a folder and a caller."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from sqlalchemy.engine import make_url

from millsight.errors import UserError
from millsight.findings import Finding
from millsight.tracking.caller import MLFLOWS_DATABASE, Caller
from millsight.tracking.database import holds_experiment, holds_millsight_runs, sqlite_uri

SQLITE = "sqlite:///"
OWN_DATABASE = Path("mlruns", "mlflow.db")
SECRETS = re.compile(r"(?<=://)(?:[^\s/:]*:\S*|[^\s/]*)@|(?<=password=)[^\s&]+")
TWO_STORES = Finding(
    "two_stores", "This run joins your own in ./mlflow.db. Commands in this folder read ./mlruns instead."
)


@dataclass(frozen=True, kw_only=True)
class Address:
    """The URIs of a store's runs and of its registry."""

    tracking: str
    registry: str
    browser: str | None = None  # The tracking server as a browser reaches it, where that differs.
    findings: tuple[Finding, ...] = ()  # What may surprise the user about this choice.

    @property
    def is_server(self) -> bool:
        """Whether runs go to a tracking server."""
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


def locate(folder: Path, caller: Caller, *, training: bool = False) -> Address:
    """The store that the caller names, or else the one in the folder."""
    findings = []
    if caller.tracking_uri:
        tracking = _checked(caller.tracking_uri, folder)
    elif _belongs_with_callers_runs(folder, caller, training=training):
        tracking = sqlite_uri(folder / MLFLOWS_DATABASE)
        if training and (folder / OWN_DATABASE).exists():
            findings.append(TWO_STORES)
    else:
        tracking = sqlite_uri(folder / OWN_DATABASE)
    return Address(
        tracking=tracking,
        registry=_checked(caller.registry_uri, folder) if caller.registry_uri else tracking,
        browser=caller.ui_url,
        findings=tuple(findings),
    )


def is_server(uri: str) -> bool:
    """Whether the URI is a tracking server's."""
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


def _belongs_with_callers_runs(folder: Path, caller: Caller, *, training: bool) -> bool:
    """Whether to use MLflow's default store in place of Millsight's own, for a program that records its runs there."""
    database = folder / MLFLOWS_DATABASE
    has_experiment = holds_experiment(database, caller.experiment_id)
    if training and (has_experiment or caller.run_id):
        return True
    is_preferred = has_experiment or caller.has_used_default_store or not (folder / OWN_DATABASE).exists()
    return is_preferred and holds_millsight_runs(database)


def _checked(uri: str, folder: Path) -> str:
    if uri.startswith(SQLITE):
        return _absolute(uri, folder)
    if uri.startswith("databricks"):
        return uri
    scheme = urlsplit(uri.partition("//")[0]).scheme
    if scheme in ("", "file") or len(scheme) == 1:  # One letter is a drive.
        raise UserError(f"MLflow's address names a folder ({uri}). Name a server, or sqlite:///FOLDER/mlflow.db.")
    return uri


def _absolute(uri: str, folder: Path) -> str:
    """An address escapes % and ?, but people paste paths as they are. The reading that exists further is meant."""
    url = make_url(uri)
    escaped = (folder / (url.database or "")).absolute()
    pasted = (folder / uri.removeprefix(SQLITE)).absolute()
    if _existing_depth(pasted) > _existing_depth(escaped):
        return sqlite_uri(pasted)
    return make_url(sqlite_uri(escaped)).set(query=url.query).render_as_string()


def _existing_depth(path: Path) -> int:
    return max(len(ancestor.parts) for ancestor in (path, *path.parents) if ancestor.exists())
