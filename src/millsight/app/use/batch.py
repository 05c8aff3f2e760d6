"""One typed batch. It is answered while the browser waits, in the form that the operator's page has too."""

from functools import lru_cache

from starlette.background import BackgroundTask
from starlette.responses import Response

from millsight.app.commands import command, option
from millsight.app.forms import Form
from millsight.app.site import Site
from millsight.app.tables import workbook_response
from millsight.app.use.choosing import chosen_model, form_page, load_bundle
from millsight.app.use.terms import as_text
from millsight.bundle.bundle import Bundle
from millsight.errors import UserError
from millsight.report.batch.answer import warm_up
from millsight.report.batch.form import BatchForm, sent_form
from millsight.report.batch.page import batch_html

WORKBOOK = "batch.xlsx"


def show(site: Site, form: Form) -> Response:
    """While the user types, the model gets ready."""
    model = chosen_model(site, form)
    if model is None:
        return form_page(site, form, "batch", model=None)
    _bundle_of_page.cache_clear()
    fields = batch_html(BatchForm(bundle=_bundle_of_page(site, model.reference)))
    response = form_page(site, form, "batch", model=model, fields=fields, command="")
    response.background = BackgroundTask(warm_up, model.bundle)
    return response


def submit(site: Site, form: Form) -> Response:
    """Only the inside of the form, for htmx to swap in."""
    sent = _sent(site, form)
    return site.page("use/batch_part.html", form=form, fields=batch_html(sent), command=_command(form, sent))


def workbook(site: Site, form: Form) -> Response:
    """The batch's rows as `predict` reads them, each with the answer."""
    sent = _sent(site, form)
    if sent.rows is None:
        raise UserError("This batch has no answer. Go back, and type it again.")
    answer = sent.bundle.evaluate(sent.bundle.assemble(sent.rows), explain=True, spec=sent.spec)
    return workbook_response(sent.rows.merge(answer, how="cross", suffixes=("", "_of_model")), WORKBOOK)


@lru_cache(maxsize=1)
def _bundle_of_page(site: Site, reference: str) -> Bundle:
    """Asking the store takes longer than answering, so it is asked once each time that the page is opened."""
    return load_bundle(reference, site.workspace())


def _sent(site: Site, form: Form) -> BatchForm:
    bundle = _bundle_of_page(site, form.text("model"))
    return sent_form(bundle, {name: values[-1] for name, values in form.fields.items()})


def _command(form: Form, sent: BatchForm) -> str:
    if sent.answer is None:
        return ""
    low, high = (sent.spec.low, sent.spec.high) if sent.spec and sent.limits else (None, None)
    limits = [*option("--min", [as_text(low)]), *option("--max", [as_text(high)])]
    return command("predict", form.text("model"), WORKBOOK, "--explain", *limits, "-o", "answer.xlsx")
