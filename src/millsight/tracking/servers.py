"""MLflow's own UI and scoring server, each as one process."""

import logging
import os
import socket
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import pandas as pd
from mlflow import pyfunc
from mlflow.pyfunc import scoring_server

from millsight.errors import UserError
from millsight.startup import loaded
from millsight.tracking.saved import load_folder
from millsight.tracking.store import Store

LOOPBACK = "127.0.0.1"


def check_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port)).close()
    except (OSError, OverflowError) as error:
        raise UserError(f"Port {port} on {host} cannot be used ({error}). Choose another with --port.") from error


def serve_ui(store: Store, port: int) -> None:
    """As `mlflow ui --workers 1` without its job runners, but in this process, so that ending it ends the server."""
    from mlflow.server import constants

    os.environ |= {
        constants.BACKEND_STORE_URI_ENV_VAR: store.uri,
        constants.REGISTRY_STORE_URI_ENV_VAR: store.uri,
        constants.ARTIFACT_ROOT_ENV_VAR: (
            (store.database or Path("mlruns/mlflow.db").resolve()).parent / "artifacts"
        ).as_uri(),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
    }
    logging.disable(
        logging.ERROR
    )  # The page probes for features that a local store lacks, and shows real errors itself.
    with warnings.catch_warnings(action="ignore"):
        _run("mlflow.server.fastapi_app:app", LOOPBACK, port)


def serve_model(folder: Path, host: str, port: int) -> None:
    names = [name for name, form in load_folder(folder).formats.items() if form["kind"] == "text"]
    scoring_server.parse_csv_input = partial(_parse_csv, scoring_server.parse_csv_input, names)
    _run(scoring_server.init(pyfunc.load_model(str(folder))), host, port)


def _parse_csv(parse: Callable[..., pd.DataFrame], names: list[str], csv_input: TextIO, schema: Any) -> pd.DataFrame:
    """Keeps the named columns as typed. MLflow would read the category "None" as a blank, and "007" as 7."""
    table = parse(csv_input, schema)
    if names := [name for name in names if name in table]:
        csv_input.seek(0)
        table[names] = pd.read_csv(csv_input, usecols=names, dtype=str, keep_default_na=False)[names]
    return table


def _run(app: Any, host: str, port: int) -> None:
    import uvicorn

    loaded()
    with suppress(KeyboardInterrupt):  # This is how a server is meant to end.
        uvicorn.run(app, host=host, port=port, log_level="warning")
