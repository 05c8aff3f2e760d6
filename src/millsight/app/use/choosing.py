"""The model that a page works with."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from starlette.responses import Response

from millsight.app.forms import Form
from millsight.app.site import Site
from millsight.app.use.menu import MENU, PAGES
from millsight.bundle.bundle import Bundle
from millsight.errors import UserError
from millsight.preparation.encoder import text_of
from millsight.report.batch.fields import Field, fields_of, target_field
from millsight.tracking.advice_runs import Lineage, lineage_of
from millsight.tracking.catalogue import ModelSummary, VersionSummary
from millsight.tracking.saved import load_folder
from millsight.workflows.loading import folder_of
from millsight.workflows.models import ModelsRequest, run_models
from millsight.workflows.workspace import Workspace

CHAMPION = "champion"
MAX_OTHER_MODELS = 11  # That are looked at, to offer their outcomes as limits.

Handler = Callable[[Site, Form], Response]


@dataclass(frozen=True, kw_only=True)
class Model:
    """A registered version. Its reference is NAME/VERSION, so that a command keeps its meaning after a promotion."""

    reference: str
    workspace: Workspace
    registry: list[ModelSummary]

    @cached_property
    def bundle(self) -> Bundle:
        """The trained model."""
        return load_bundle(self.reference, self.workspace)

    @cached_property
    def lineage(self) -> Lineage:
        """Its verdict, and whether its data was simulated."""
        return lineage_of(self.workspace.open_store(), self.reference)

    @property
    def target(self) -> Field:
        """What it predicts."""
        return target_field(self.bundle)

    @property
    def labels(self) -> list[str]:
        """Its classes, if any."""
        return [text_of(label) for label in self.bundle.classes]

    @cached_property
    def inputs(self) -> list[Field]:
        """Those that could be set, with the main ones first."""
        routine = self.bundle.routine
        main = {*routine.numbers, *routine.levels} if routine else set()
        block = self.bundle.assembly.block if self.bundle.assembly else None
        fields = [one for one in fields_of(self.bundle) if one.format["kind"] != "date" and one.name != block]
        return sorted(fields, key=lambda one: one.name not in main)

    @property
    def n_joined_files(self) -> int:
        """How many other files it takes columns from."""
        joins = [found["joined"]["file"] for found in self.bundle.formats.values() if "joined" in found]
        return max(joins, default=-1) + 1

    @property
    def choices(self) -> dict[str, str]:
        """From a reference to its words: each name's champion and newest version, and this one."""
        choices = {}
        for summary in self.registry:
            for version in reversed(summary.versions):
                reference = _reference(summary, version)
                is_champion = CHAMPION in version.aliases
                if is_champion or version is summary.versions[-1] or reference == self.reference:
                    choices[reference] = (
                        f"{summary.name}, version {version.version}{' (champion)' if is_champion else ''}"
                    )
        return choices

    @cached_property
    def others(self) -> list["Model"]:
        """Models of other outcomes that share an input with this one."""
        own_data = self.lineage.data
        summaries = [summary for summary in self.registry if summary.target != self.bundle.target]
        summaries.sort(key=lambda summary: _usual(summary).tags.get("data") != own_data)
        others = []
        for summary in summaries[:MAX_OTHER_MODELS]:
            other = Model(reference=_reference(summary, _usual(summary)), workspace=self.workspace, registry=[])
            with suppress(UserError):  # A damaged model does not stand in the way of this one.
                if other.bundle.key == self.bundle.key and other.bundle.formats.keys() & self.bundle.formats.keys():
                    others.append(other)
        return others


def chosen_model(site: Site, form: Form) -> Model | None:
    """The form's `model`, which may be a name alone, or else the first that has a champion. None if there is none."""
    workspace = site.workspace()
    registry = [one for one in run_models(ModelsRequest(), workspace).models if one.target and one.versions]
    if not registry:
        return None
    asked = form.text("model")
    usual = {summary.name: _reference(summary, _usual(summary)) for summary in registry}
    known = {_reference(summary, version) for summary in registry for version in summary.versions}
    if asked and asked not in known and asked not in usual:
        form.problem = UserError(f"The model {asked} is no longer here. Check the choices below.")
    first = min(registry, key=lambda summary: CHAMPION not in summary.aliases)
    reference = asked if asked in known else usual.get(asked, usual[first.name])
    form.fields["model"] = [reference]
    return Model(reference=reference, workspace=workspace, registry=registry)


def load_bundle(reference: str, workspace: Workspace) -> Bundle:
    """The store is asked each time, but a model's files are read once."""
    return _read(folder_of(reference, workspace))


def form_page(site: Site, form: Form, name: str, /, **values: object) -> Response:
    """One of `PAGES`. Where it needs a `model` and there is none, it says how to get one."""
    template = "use/no_model.html" if "model" in values and values["model"] is None else f"use/{name}.html"
    return site.page(template, status=200, form=form, page=PAGES[name], menu=MENU, **values)


def model_form(name: str) -> Handler:
    """The `show` of a page whose template needs only the model."""
    return lambda site, form: form_page(site, form, name, model=chosen_model(site, form))


def with_model(show: Handler) -> Callable[[Callable[[Site, Form, Model], Response]], Handler]:
    """Give a page's `submit` the chosen model. If there is none, or it is gone, the page is shown instead."""

    def decorate(submit: Callable[[Site, Form, Model], Response]) -> Handler:
        def handle(site: Site, form: Form) -> Response:
            model = chosen_model(site, form)
            return submit(site, form, model) if model is not None and form.is_valid else show(site, form)

        return handle

    return decorate


@lru_cache(maxsize=MAX_OTHER_MODELS + 1)
def _read(folder: Path) -> Bundle:
    return load_folder(folder)


def _usual(summary: ModelSummary) -> VersionSummary:
    return next((version for version in summary.versions if CHAMPION in version.aliases), summary.versions[-1])


def _reference(summary: ModelSummary, version: VersionSummary) -> str:
    return f"{summary.name}/{version.version}"
