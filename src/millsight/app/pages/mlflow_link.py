"""The way into the MLflow UI."""

from fastapi import APIRouter
from starlette.responses import RedirectResponse, Response

from millsight.app.forms import Filled
from millsight.app.site import Here
from millsight.errors import UserError

router = APIRouter()


@router.get("/mlflow")
def open_mlflow(site: Here, form: Filled) -> Response:
    """At a `run` of an `experiment`, or else at the newest runs. While it starts, the page asks again each second."""
    from millsight.tracking.serving.ui import newest_runs_page, run_page

    store = site.workspace().open_store()
    if store.uri.startswith("databricks"):
        raise UserError("Your Databricks workspace has the UI, under Experiments.")
    address = f"{store.address.ui}/" if store.address.is_server else site.mlflow_ui.address()
    if address is None:
        response = site.page("mlflow.html")
        response.headers["Refresh"] = "1"
        return response
    page = run_page(form.text("experiment"), form.text("run")) if form.text("run") else newest_runs_page(store)
    return RedirectResponse(address + page, status_code=303)
