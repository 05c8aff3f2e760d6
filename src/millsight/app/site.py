"""What every page is given: the workspace, the uploads, the jobs, and the way to answer."""

import itertools
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlencode

import jinja2
from fastapi import Depends, Request
from starlette.responses import HTMLResponse, RedirectResponse

from millsight import wording
from millsight.app.forms import Form
from millsight.app.guard import REPORT_POLICY
from millsight.app.jobs.board import Jobs
from millsight.app.jobs.pace import duration
from millsight.app.libraries import Libraries
from millsight.app.mlflow_ui import MlflowUi
from millsight.app.plain import plain
from millsight.app.remedies import is_routine, offers
from millsight.app.uploads import Uploads
from millsight.tracking.caller import Caller

if TYPE_CHECKING:
    from millsight.workflows.workspace import Workspace

# The navigation: each section's name, words and path. A template says which it is in with `{% set section = ... %}`.
SECTIONS = (
    ("data", "Data", "/"),
    ("models", "Models", "/models"),
    ("use", "Use", "/use"),
    ("results", "Results", "/jobs"),
)


class Site:
    """One running app."""

    def __init__(self, folder: Path, *, caller: Caller, secret: str) -> None:
        self.folder = folder
        self.caller = caller
        self.uploads = Uploads(folder)
        self.jobs = Jobs(folder, caller)
        self.mlflow_ui = MlflowUi(folder, caller)
        self.libraries = Libraries()
        self._root = f"/{secret}"
        self._templates = self._environment()

    def workspace(self) -> "Workspace":
        """For a workflow that is quick enough to run while the browser waits."""
        from millsight.workflows.workspace import Workspace

        return Workspace(self.folder, caller=self.caller)

    def url(self, path: str, query: str = "", /, **values: object) -> str:
        """A path in the app as the browser must ask for it, with a form's query, or with these values."""
        asked = "&".join(filter(None, [query, urlencode(values, doseq=True)]))
        return f"{self._root}{path}?{asked}" if asked else f"{self._root}{path}"

    def page(self, template: str, /, *, status: int = 200, **values: object) -> HTMLResponse:
        """A template, filled in. Those in `use/templates` are named `use/NAME.html`. A form with errors gives 422."""
        form = values.setdefault("form", Form())
        is_refused = isinstance(form, Form) and not form.is_valid
        return HTMLResponse(self._templates.get_template(template).render(values), 422 if is_refused else status)

    def go(self, path: str, query: str = "", /, **values: object) -> RedirectResponse:
        """Send the browser to another page, so that a reload repeats nothing."""
        return RedirectResponse(self.url(path, query, **values), status_code=303)

    def sheets_of(self, upload: str) -> list[str]:
        """There are none unless it is a workbook that can be read."""
        from millsight.tables.sheets.workbooks import visible_sheets

        return visible_sheets(self.uploads.folder / upload) if upload in self.uploads.names() else []

    def warm_up(self) -> None:
        """Compile the page of a table, which usually comes next, and start the worker."""
        for template in ("data.html", "data_parts.html", "macros.html", "checked.html"):
            self._templates.get_template(template)
        self.jobs.warm_up()

    def close(self) -> None:
        """End every process that the app started."""
        self.mlflow_ui.close()
        self.jobs.close()

    def _environment(self) -> jinja2.Environment:
        of_use = jinja2.PrefixLoader({"use": jinja2.PackageLoader("millsight.app.use")})
        environment = jinja2.Environment(
            loader=jinja2.ChoiceLoader([jinja2.PackageLoader("millsight.app"), of_use]),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        counter = itertools.count()
        environment.globals |= {
            "url": self.url,
            "offers": offers,
            "sections": SECTIONS,
            "folder": self.folder,
            "uploaded": self.uploads.names,
            "sheets_of": self.sheets_of,
            "under_way": self.jobs.under_way,
            "new_id": lambda: f"n{next(counter)}",
        }
        environment.filters |= {
            "plain": plain,
            "number": wording.number,
            "compact": wording.compact,
            "percent": wording.percent,
            "thousands": "{:,}".format,
            "duration": duration,
            "moment": _moment,
            "local_time": _local_time,
        }
        environment.tests["routine"] = is_routine
        return environment


def report_response(page: str | bytes) -> HTMLResponse:
    """A report, which brings its own styles, and may stand in a frame of the app."""
    return HTMLResponse(page, headers={"Content-Security-Policy": REPORT_POLICY})


def _moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def _local_time(stamp: str) -> str:
    """From a history's time, which a user may have edited."""
    with suppress(ValueError):
        return _moment(datetime.fromisoformat(stamp).timestamp())
    return stamp


async def _site(request: Request) -> Site:
    return request.app.state.site


Here = Annotated[Site, Depends(_site)]
