"""Start, fill, end and read back runs."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from mlflow.entities import Metric, Param, Run
from mlflow.exceptions import MlflowException

from millsight.data.writing import write_table
from millsight.errors import UserError
from millsight.evaluation.comparison import Entry
from millsight.tracking.owner import PROCESS_TAG, this_process, this_user
from millsight.tracking.store import Store

PARENT_TAG = "mlflow.parentRunId"
KIND_TAG = "millsight.kind"  # "run" or "sweep"
CURVE_POINTS = 200


def start_run(store: Store, experiment: str, name: str, kind: str, tags: dict[str, str]) -> Run:
    own = {KIND_TAG: kind, PROCESS_TAG: this_process(), "mlflow.user": this_user(), "mlflow.source.name": "millsight"}
    return store.client.create_run(store.experiment(experiment), tags=own | tags, run_name=name)


@contextmanager
def finishing(store: Store, run: Run) -> Iterator[None]:
    """Mark the run finished, failed or killed, as the block ends."""
    try:
        yield
    except BaseException as error:
        store.client.set_tag(run.info.run_id, "millsight.error", f"{type(error).__name__}: {error}"[:2000])
        store.client.set_terminated(run.info.run_id, "FAILED" if isinstance(error, Exception) else "KILLED")
        raise
    store.client.set_terminated(run.info.run_id)


def log_values(
    store: Store, run: Run, params: dict[str, Any], metrics: dict[str, float], curve: pd.Series | None = None
) -> None:
    """`curve` is the best tuning loss after each trial."""
    now = int(1000 * time.time())
    points = [Metric(key, float(value), now, 0) for key, value in metrics.items()]
    if curve is not None:
        thinned = curve.dropna().iloc[::-1].iloc[:: -(-len(curve) // CURVE_POINTS)].iloc[::-1]
        points += [Metric("tuning_curve", value, now, step + 1) for step, value in thinned.items()]
    flat = [Param(re.sub(r"[^\w.\- ]", "_", key)[:250], str(value)[:6000]) for key, value in params.items()]
    store.client.log_batch(run.info.run_id, points, flat)


def log_files(store: Store, run: Run, files: dict[str, bytes | str | pd.DataFrame]) -> None:
    with TemporaryDirectory() as folder:
        for name, content in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if not isinstance(content, pd.DataFrame):
                path.write_bytes(content.encode() if isinstance(content, str) else content)
            elif path.suffix == ".parquet":
                content.to_parquet(path)
            else:
                write_table(path, content)
        store.client.log_artifacts(run.info.run_id, folder)


def report_address(store: Store, run: Run) -> str:
    """The page's path on this machine, or where the server's UI shows it."""
    if store.uri.startswith("http"):
        page = f"experiments/{run.info.experiment_id}/runs/{run.info.run_id}/artifacts/report.html"
        return f"{store.uri.rstrip('/')}/#/{page}"
    return str(store.fetch(run.info.artifact_uri, "report.html"))


def finished_children(store: Store, parent: Run) -> list[Run]:
    where = f"tags.`{PARENT_TAG}` = '{parent.info.run_id}' AND attributes.status = 'FINISHED'"
    return store.runs(where, [parent.info.experiment_id])[::-1]


def entry(store: Store, run: Run) -> Entry:
    tags = run.data.tags
    label, contender, arena = (tags[f"millsight.{name}"] for name in ("label", "contender", "arena"))
    return Entry(
        run.info.run_id, label, contender, arena, run.data.params, run.data.metrics, partial(read_table, store, run)
    )


def read_table(store: Store, run: Run, name: str) -> pd.DataFrame | None:
    if name not in run.data.tags["millsight.tables"].split():
        return None
    try:
        return pd.read_csv(
            store.fetch(run.info.artifact_uri, f"tables/{name}.csv"), keep_default_na=False, na_values=[""]
        )
    except (OSError, MlflowException) as error:
        raise UserError(
            f"The store has lost the table {name!r} of run {run.info.run_id}. Restore the store, or delete that run."
        ) from error
