"""The form for one batch as HTML: the inside of a form for the app, and a whole page for an operator."""

from dataclasses import dataclass
from functools import cached_property

from markupsafe import Markup

from millsight.bundle.bundle import Bundle
from millsight.report.batch.form import BatchForm
from millsight.report.pages.font import embedded_font
from millsight.report.pages.rendering import environment


def batch_html(form: BatchForm) -> Markup:
    """The answer, the fields and the buttons, to go inside a `form` element. It needs base.css and batch.css."""
    return Markup(environment().get_template("batch.html").render(form=form))


@dataclass(frozen=True, kw_only=True)
class OperatorPage:
    """A page with no script, which fetches nothing and posts to its own address."""

    bundle: Bundle
    model_name: str = ""
    simulated: bool = False

    def html(self, form: BatchForm | None = None) -> str:
        """By default, with an empty form."""
        return self._fill(form or BatchForm(bundle=self.bundle), font=self._font)

    @cached_property
    def _font(self) -> str:
        labels = "".join(map(str, self.bundle.classes))
        return embedded_font(self._fill(BatchForm(bundle=self.bundle), font="") + labels)

    def _fill(self, form: BatchForm, *, font: str) -> str:
        return environment().get_template("operator.html").render(page=self, form=form, font=font, left_out=())
