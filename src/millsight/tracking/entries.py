"""What is written about a run, as plain data that needs no MLflow."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import pandas as pd

from millsight.errors import Cancelled, StoreError

Files = Mapping[str, bytes | str | pd.DataFrame]

CONFIG_FILE = "config.yaml"
DATA_FILE = "data.parquet"
REPORT_FILE = "report.html"


@dataclass(frozen=True, kw_only=True)
class Host:
    """Where the caller records in a store."""

    run_id: str | None  # Its active run.
    experiment: str | None  # That run's, or the one that it has set.


@dataclass(frozen=True, kw_only=True)
class Lineage:
    """What the registry knows of a model. Whatever it does not know is empty."""

    name: str = ""
    version: str = ""
    data: str = ""
    verdict: str = ""
    simulated: bool = False


@dataclass(frozen=True, kw_only=True)
class Revision:
    """The history as it stood when it was read."""

    number: int  # Zero before anything is kept.
    rows: pd.DataFrame | None


@dataclass(frozen=True, kw_only=True)
class Ending:
    """How a run ended."""

    status: str
    error: str | None = None


@contextmanager
def ending_with(end: Callable[[Ending], None]) -> Iterator[None]:
    """Tell `end` whether the block finished, failed or was killed."""
    try:
        yield
    except BaseException as error:
        was_stopped = isinstance(error, Cancelled) or not isinstance(error, Exception)
        with suppress(StoreError):  # The store may be what failed. A later command then ends the run.
            end(Ending(status="KILLED" if was_stopped else "FAILED", error=f"{type(error).__name__}: {error}"))
        raise
    end(Ending(status="FINISHED"))
