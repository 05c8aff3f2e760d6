"""MLflow's own UI on a store, opening on the newest runs and their scores."""

import logging
import os
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from millsight.errors import StoreError
from millsight.tracking.places import resolved
from millsight.tracking.registry import all_models
from millsight.tracking.run_search import SCORED
from millsight.tracking.serving.listening import LOOPBACK, listen
from millsight.tracking.serving.view import VIEW_KEY, VIEW_TAG, scores_view
from millsight.tracking.store import Store

TRAINING_PAGES = "workflowType=machine_learning"  # Without this the UI shows its pages for language models.
ALIAS_CHANGES = ("/registered-models/alias", "/model-versions/delete")
# The UI forgets TRAINING_PAGES at the next click unless the browser remembers it, and its chat panel, which opens
# itself on a first visit, would cover the scores.
FIRST_VISIT = """<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] = "true";
if (!location.hash) location.replace("{page}");
</script>"""


def newest_runs_page(store: Store) -> str:
    """The part of the UI's address from the #."""
    newest = store.runs(SCORED, most=1)
    if not newest:
        return f"#/experiments?{TRAINING_PAGES}"
    experiment = store.client.get_experiment(newest[0].info.experiment_id)
    page = f"#/experiments/{experiment.experiment_id}/runs?{TRAINING_PAGES}"
    if VIEW_TAG not in experiment.tags:
        try:
            store.client.set_experiment_tag(experiment.experiment_id, VIEW_TAG, scores_view())
        except StoreError:
            return page
    return f"{page}&viewStateShareKey={VIEW_KEY}"


def run_page(experiment_id: str, run_id: str) -> str:
    """The same, for one run."""
    return f"#/experiments/{experiment_id}/runs/{run_id}?{TRAINING_PAGES}"


def serve_ui(store: Store, port: int) -> None:
    """As `mlflow ui --workers 1` without its job runners."""
    with warnings.catch_warnings(action="ignore"):
        listen(ui_application(store), LOOPBACK, port)


def ui_application(store: Store) -> ASGIApp:
    """MLflow's own, which takes its store from the environment. So it needs a process to itself."""
    from mlflow.server import constants

    home = store.database.parent if store.database else resolved(Path("mlruns"))
    os.environ |= {
        constants.BACKEND_STORE_URI_ENV_VAR: store.uri,
        constants.REGISTRY_STORE_URI_ENV_VAR: store.address.registry,
        constants.ARTIFACT_ROOT_ENV_VAR: (home / "artifacts").as_uri(),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
    }
    logging.disable(logging.ERROR)  # The page probes for features that a local store lacks, and shows real errors.
    with warnings.catch_warnings(action="ignore"):
        from mlflow.server import app as flask_app
        from mlflow.server.fastapi_app import app

        index = Path(flask_app.static_folder, "index.html").read_text(encoding="utf-8")
        app.router.routes.insert(0, Route("/", partial(_first_page, store, index)))
    return _RecordingChampions(app, store)


def _first_page(store: Store, index: str, request: Request) -> HTMLResponse:
    script = FIRST_VISIT.format(page=newest_runs_page(store))
    return HTMLResponse(index.replace("<head>", f"<head>{script}", 1))


class _RecordingChampions:
    """Wraps MLflow's application, to record each change of champion as it is made."""

    def __init__(self, app: ASGIApp, store: Store) -> None:
        self.app = app
        self.store = store

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["method"] != "GET" and scope["path"].endswith(ALIAS_CHANGES):
            await run_in_threadpool(self._catch_up)
            await self.app(scope, receive, send)
            await run_in_threadpool(self._catch_up)
        else:
            await self.app(scope, receive, send)

    def _catch_up(self) -> None:
        with suppress(StoreError):
            all_models(self.store)
