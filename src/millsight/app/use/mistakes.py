"""A mistake that only a workflow finds is shown on the form that was filled in, beside its field."""

from millsight.app.forms import READING, Form
from millsight.app.jobs.record import Job, Problem
from millsight.app.remedies import offers
from millsight.errors import UserError

FAILED_JOB = "failed-job"
READ_FOR = "read-for"  # The file that the form's reading choices were made for.
SHEET = f"{READING}sheet"
# Words in a message, and the field that it is then about, if that was filled in. The first that fits counts.
FIELDS_BY_WORDS = (
    ("candidates", "candidates"),
    ("too few rows", "rows"),
    ("rows are not", "rows"),
    ("centre points", "centre-points"),
    ("the table lacks", "file"),
    ("the table has no", "file"),
)
RULE_FIELDS = ("rule1-bound", "rule2-bound", "rule3-bound")


def belongs_on_its_form(job: Job) -> bool:
    """A problem that a button can settle stays on the job's page, where the button also starts the job again."""
    if job.problem is None or not job.problem.is_in_the_choices or not job.form_path.startswith("/use/"):
        return False
    return _asks_for_a_sheet(job) or not offers(job.problem.remedies)


def mark_mistake(form: Form, job: Job) -> None:
    """Beside the field that the job's problem is about, or above the form if that cannot be told."""
    if job.problem is None:
        return
    field = SHEET if _asks_for_a_sheet(job) else _field_of(job.problem, form)
    if field is None:
        form.problem = UserError(job.problem.message)
    else:
        form.errors[field] = job.problem.message


def forget_another_files_reading(form: Form) -> None:
    """A sheet or a row of names that was chosen for one file does not hold for the next."""
    [*_, read_for] = form.fields.pop(READ_FOR, [""])
    if read_for and read_for != form.text("file"):
        form.fields = {name: values for name, values in form.fields.items() if not name.startswith(READING)}


def _asks_for_a_sheet(job: Job) -> bool:
    """Whether it is a sheet of the form's main file, for which the form has a list."""
    if job.problem is None or job.form_path == "/use/runs":
        return False
    names_the_file = f" {Form.parse(job.form_query).text('file')} " in job.problem.message
    return names_the_file and any(remedy.setting == SHEET for remedy in job.problem.remedies)


def _field_of(problem: Problem, form: Form) -> str | None:
    from millsight.report.batch.fields import Field

    message = problem.message
    fields = [field for words, field in FIELDS_BY_WORDS if words in message.lower()]
    rules = [field for field in RULE_FIELDS if form.text(field)]
    if "constraint" in message and len(rules) == 1:
        fields += rules
    for name in (name for name in form.texts("--control") if repr(name) in message):
        key = Field(name=name, format={"kind": "number"}).key
        fields += [f"{key}-{part}" for part in ("low", "high", "step", "held")]
    return next((field for field in fields if form.text(field)), None)
