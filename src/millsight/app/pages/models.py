"""The registered models: their verdicts, reports and history, and the changes of champion."""

from __future__ import annotations

import threading
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter
from starlette.responses import Response

from millsight.app import training
from millsight.app.commands import command, option
from millsight.app.forms import Filled, Form
from millsight.app.site import Here, Site, report_response
from millsight.app.tables import as_attachment, workbook_response
from millsight.errors import StoreError, UserError
from millsight.report.methods import method_in_words

if TYPE_CHECKING:
    from millsight.tracking.catalogue import ModelSummary, VersionSummary

MODEL_PATH = "/models/one"
CHANGED_MEANWHILE = "Nothing was rolled back, since the champion had changed meanwhile. The history shows how."

router = APIRouter(prefix="/models")
_ONE_ROLLBACK_AT_A_TIME = threading.Lock()


@router.get("")
def all_models(site: Here) -> Response:
    """Each with the verdict of its champion, or else of its newest version."""
    models = _models(site)
    return site.page("models.html", models=[(model, _main_version(model)) for model in models], **_wording())


@router.get("/one")
def one_model(site: Here, form: Filled) -> Response:
    """One version's verdict and report, with the model's other versions and its history."""
    return _model_page(site, form)


@router.post("/promote")
def promote(site: Here, form: Filled) -> Response:
    """Through the gate. A refusal comes with its reasons, and a button that overrides it."""
    from millsight.workflows.promote import PromoteRequest, run_promote

    name = form.text("name")
    version = form.whole_number("version")
    if version is None:
        raise UserError("Choose a version to promote.")
    request = PromoteRequest(name=name, version=version, force=form.is_on("--force"), reason=form.text("reason"))
    with form.checking():
        run_promote(request, site.workspace())
        words = [name, version, *(["--force"] if request.force else []), *option("--reason", [request.reason])]
        return site.go(MODEL_PATH, name=name, version=version, done=command("promote", *words))
    return _model_page(site, form)


@router.post("/rollback")
def rollback(site: Here, form: Filled) -> Response:
    """One step back from the champion that the page showed, so that a second click does not go back two."""
    from millsight.workflows.rollback import RollbackRequest, run_rollback

    name = form.text("name")
    reason = form.text("why")
    with _ONE_ROLLBACK_AT_A_TIME, form.checking():
        if str(_model(site, name).aliases.get("champion", "")) != form.text("champion"):
            raise UserError(CHANGED_MEANWHILE)
        run_rollback(RollbackRequest(name=name, reason=reason), site.workspace())
        return site.go(MODEL_PATH, name=name, done=command("rollback", name, *option("--reason", [reason])))
    return _model_page(site, form)


@router.get("/compare")
def before_comparing(site: Here, form: Filled) -> Response:
    """The model's own page has the button."""
    return site.go(MODEL_PATH, name=form.text("name"))


@router.post("/compare")
def compare(site: Here, form: Filled) -> Response:
    """Rank a model's versions."""
    name = form.text("name")
    job = site.jobs.start(
        partial(training.compare, name),
        title=f"Comparing the versions of {name}",
        command=command("compare", name),
        form=form,
        form_path="/models/compare",
        section="models",
        template="compared.html",
    )
    return site.go(job.path)


@router.get("/report")
def report(site: Here, form: Filled) -> Response:
    """A run's page, to read or, with a name to `save` it under, to download."""
    from millsight.workflows.recorded import RecordedRequest, run_recorded

    page = run_recorded(RecordedRequest(run_id=form.text("run")), site.workspace()).report
    if page is None:
        raise UserError("This run has no report.")
    response = report_response(page)
    if form.text("save"):
        response.headers.update(as_attachment(form.text("save")))
    return response


@router.get("/versions.xlsx")
def versions_workbook(site: Here, form: Filled) -> Response:
    """A model's versions, with their scores unrounded."""
    import pandas as pd

    model = _model(site, form.text("name"))
    rows = [
        {"version": one.version, "alias": ", ".join(one.aliases), **one.metrics, **one.tags} for one in model.versions
    ]
    return workbook_response(pd.DataFrame(rows), f"{model.name} versions.xlsx")


def _model_page(site: Site, form: Form) -> Response:
    from millsight.workflows.recorded import RecordedRequest, run_recorded

    model = _model(site, form.text("name"))
    asked = [one for one in model.versions if str(one.version) == form.text("version")]
    version = asked[0] if asked else _main_version(model)
    if version is None or (form.text("version") and not asked):
        raise UserError(f"{model.name!r} has no such version. It may have been deleted.")
    recorded = None
    try:
        recorded = run_recorded(RecordedRequest(run_id=version.run_id or ""), site.workspace())
    except StoreError:
        raise
    except UserError:  # The version outlives its run.
        pass
    champions = {number for change in model.history for number in (change.version, change.replaced)}
    return site.page(
        "model.html",
        form=form,
        model=model,
        version=version,
        champion=model.aliases.get("champion"),
        recorded=recorded,
        had_another_champion=bool(champions - {None, model.aliases.get("champion")}),
        **_wording(),
    )


def _models(site: Site) -> list[ModelSummary]:
    from millsight.workflows.models import ModelsRequest, run_models

    return run_models(ModelsRequest(), site.workspace()).models


def _model(site: Site, name: str) -> ModelSummary:
    with suppress(StopIteration):
        return next(model for model in _models(site) if model.name == name)
    raise UserError(f"There is no model {name!r} here. It may have been renamed or deleted.")


def _main_version(model: ModelSummary) -> VersionSummary | None:
    champions = [one for one in model.versions if "champion" in one.aliases]
    return next(iter(champions or reversed(model.versions)), None)


def _wording() -> dict[str, Any]:
    """The functions of a version that the templates call."""
    from millsight.report.banner import recorded_tone

    def tone(version: VersionSummary) -> str:
        headline = version.tags.get("verdict", "")
        return recorded_tone(headline, beats_baseline=bool(version.metrics.get("beats_baseline")))

    def method(version: VersionSummary) -> str:
        return method_in_words(version.tags.get("model", ""), version.tags.get("selector", "none"))

    return {"tone": tone, "method": method}
