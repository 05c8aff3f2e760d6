"""Every setting of a run, with its type and a description fit for a form. The defaults are in `conf/`."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, StrictBool, StrictFloat, StrictInt, StrictStr, model_validator

from millsight.workflows.settings.fields import (
    Name,
    Names,
    Number,
    OptionalPositive,
    OptionalSwitch,
    Section,
    Switch,
    Text,
    WholeNumber,
    as_list,
    expecting,
    unexpected,
)
from millsight.workflows.settings.reading import FileSettings

TaskName = Literal["regression", "classification"]
Scalar = StrictStr | StrictBool | StrictInt | StrictFloat
Formulas = Annotated[
    dict[Text, Text], BeforeValidator(lambda value: {} if value is None else value), expecting("{name: formula, ...}")
]
FoldCount = Annotated[WholeNumber, Field(ge=2), expecting("a whole number from 2 up")]
NotNegative = Annotated[StrictFloat, Field(ge=0), expecting("a number from 0 up")]
RangeEnd = Annotated[StrictInt | Number | None, expecting("a number")]


class Component(Section):
    """A class or a function, by name. Every other key is one of its parameters, which it checks itself."""

    model_config = ConfigDict(extra="allow")

    import_path: Annotated[StrictStr | None, expecting("the name of a class, such as sklearn.svm.SVR")] = Field(
        default=None, alias="_target_", description="The class or function, as Python would import it."
    )

    @property
    def parameters(self) -> dict[str, object]:
        """What it is called with."""
        return dict(self.model_extra or {})

    @property
    def is_empty(self) -> bool:
        """Whether it stands for nothing, as with `selector=none`."""
        return self.import_path is None and not self.parameters


class AssemblySettings(Section):
    """How the rows of a batch's components become one row, and which columns are derived."""

    key: Name = Field(default=None, description="The column that names each batch, where several rows make one.")
    weight: Name = Field(default=None, description="The column that weighs each component.")
    amounts: Names = Field(default=(), description="Totals for a component, to be divided by its weight.")
    per_batch: Names = Field(default=(), description="Columns that describe the whole batch.")
    block: Name = Field(default=None, description="A column whose values are each summarised apart.")
    blocks: Annotated[tuple[Scalar, ...], BeforeValidator(as_list), expecting("a list of values")] = Field(
        default=(), description="The values of that column."
    )
    formulas: Formulas = Field(default={}, description="New columns, each from the others in its row.")
    batch_formulas: Formulas = Field(default={}, description="New columns, each from a batch's summaries.")
    extremes: Switch = Field(default=True, description="Whether to summarise by least and greatest, besides the mean.")
    derived: Switch = Field(default=True, description="Whether the formulas' columns are inputs.")


class DataSettings(FileSettings):
    """The table, and what each of its columns is for."""

    file: Name = Field(description="The table to read.")
    simulator: Component | None = Field(description="What makes the table, where there is no file.")
    name: Name = Field(description="The registered model's name. By default it comes from the target.")
    target: Name = Field(description="The column to predict.")
    task: Annotated[TaskName | None, expecting("regression, classification or null")] = Field(
        description="Whether the target is a quantity or classes. By default its values decide."
    )
    outcomes: Names = Field(description="Other results, which are never inputs.")
    ignore: Names = Field(description="Columns to leave out.")
    inputs: Names = Field(description="True inputs, whatever the checks suspect.")
    categories: Names = Field(description="Columns whose numbers are names.")
    group: Name = Field(description="Rows that share this column's value stay in one fold; none for no lots.")
    time: Name = Field(description="Validate forward along this column; rows for the rows' order, none to shuffle.")
    designed: OptionalSwitch = Field(
        default=None, description="Whether the rows are a designed experiment. By default their settings decide."
    )
    baseline: Name = Field(description="A category whose mean is the baseline to beat, or none.")
    product: Name = Field(description="The column by which rules are broken down.")
    defect: Name = Field(description="The class to catch. By default it is one named like a defect, or the rarest.")
    bounds: Annotated[StrictStr | tuple[Scalar | None, Scalar | None] | None, expecting("LOW:HIGH or none")] = Field(
        default=None, description="What the target can be, such as 0:100. An end left out is decided from the data."
    )
    spec: Names = Field(default=(), description="The limits within which a result passes, each as COLUMN=LOW:HIGH.")
    keep_classes: Names = Field(description="The classes to learn. Rows of others are discarded.")
    join_on: Names = Field(description="The column to join on: one for all the files, or one for each.")
    assembly: AssemblySettings = Field(description="Batches of components, and derived columns.")


class SearchRange(Section):
    """The values that a search tries for one parameter."""

    low: RangeEnd = Field(default=None, description="The least. If both ends are whole, so are the values.")
    high: RangeEnd = Field(default=None, description="The greatest.")
    log: Switch = Field(default=False, description="Whether values are spread evenly in their logarithm.")
    step: RangeEnd = Field(default=None, description="The distance between values.")
    choices: Annotated[list[object] | None, Field(min_length=1), expecting("a list of values")] = Field(
        default=None, description="The values themselves, in place of a range."
    )

    @model_validator(mode="before")
    @classmethod
    def _is_range_or_choices(cls, value: object) -> object:
        if not isinstance(value, dict) or not ("choices" in value or {"low", "high"} <= value.keys()):
            raise unexpected("written as {low: 1, high: 9} or {choices: [a, b]}")
        return value


class EstimatorSettings(Component):
    """A scikit-learn estimator for one task."""

    space: dict[str, Annotated[SearchRange | None, BeforeValidator(lambda spec: spec or None)]] | None = Field(
        default=None, description="The parameters to search. One that the user sets is not searched."
    )
    trusted: Names = Field(default=(), description="For an estimator of your own, the types that skops may load.")


class ModelSettings(Section):
    """A family of models."""

    model_config = ConfigDict(extra="ignore")  # Such as values for the rest of a user's file to refer to.

    regression: EstimatorSettings | None = Field(default=None, description="The estimator for a quantity.")
    classification: EstimatorSettings | None = Field(default=None, description="The estimator for classes.")
    growth: NotNegative = Field(default=1, description="A fit's time grows as the number of rows to this power.")

    @model_validator(mode="after")
    def _has_a_task(self) -> Self:
        if not self.model_fields_set & {"regression", "classification"}:
            raise ValueError("A model's YAML file needs its _target_ under `regression:`, `classification:` or both.")
        return self

    @property
    def by_task(self) -> dict[str, EstimatorSettings]:
        """The estimators that it has, under their tasks' names."""
        both = {"regression": self.regression, "classification": self.classification}
        return {task: estimator for task, estimator in both.items() if estimator and not estimator.is_empty}


class SelectorSettings(Component):
    """A scikit-learn selector of inputs."""

    tasks: Annotated[tuple[TaskName, ...], BeforeValidator(as_list), expecting("a list of tasks")] = Field(
        default=("regression", "classification"), description="The tasks that it is made for."
    )


class OptimizerSettings(Component):
    """An Optuna sampler, and its budget."""

    n_trials: Annotated[WholeNumber, Field(ge=1), expecting("a whole number from 1 up")] = Field(
        default=40, description="How many sets of parameters each search tries."
    )


class ValidationSettings(Section):
    """How rows are held out."""

    kind: Annotated[Literal["auto", "kfold", "forward", "holdout"], expecting("auto, kfold, forward or holdout")] = (
        Field(description="Shuffled folds, forward in time, or one part. Auto goes forward for rows in time order.")
    )
    outer_folds: FoldCount = Field(description="The folds that score the model.")
    inner_folds: FoldCount = Field(description="The folds that select inputs and tune, inside each outer fold.")
    compare_shuffled: Switch = Field(description="Also find what folds that ignore lots, repeats and time would claim.")
    favour_recent: Switch = Field(
        default=False, description="After a lasting change, favour the rows since, if forward validation supports it."
    )


class RulesSettings(Section):
    """Rules that say in words when a class is predicted."""

    methods: Annotated[
        tuple[Literal["distill", "te2rules"], ...], BeforeValidator(as_list), expecting("a list of distill or te2rules")
    ] = Field(description="How to find them. The first method's rules are saved with the model.")
    also_te2rules: Switch = Field(description="Outside sweeps, add te2rules' list if it is installed and suits.")


class ComputeSettings(Section):
    """Where the work is done. None of it changes a result."""

    backend: Annotated[Literal["local", "dask"], expecting("local or dask")] = Field(
        description="This machine's cores, or a Dask cluster."
    )
    workers: Annotated[Annotated[WholeNumber, Field(ge=1)] | None, expecting("a whole number from 1 up")] = Field(
        description="How many processes fit at once. By default there is one for each core."
    )
    max_hours: NotNegative = Field(description="A run that is expected to take longer is refused.")
    address: Annotated[StrictStr | None, expecting("an address, such as tcp://scheduler:8786")] = Field(
        default=None, description="The Dask scheduler's. Without one, a cluster is started on this machine."
    )
    wait: NotNegative = Field(default=60, description="Seconds to wait for Dask's first worker.")


class PreparationSettings(Section):
    """How inputs become numbers."""

    scale: Annotated[Literal["standard", "minmax"], expecting("standard or minmax")] = Field(
        description="Scale each input to unit variance, or to the range from 0 to 1."
    )
    max_missing: Annotated[Number, Field(ge=0, le=1), expecting("a share from 0 to 1")] = Field(
        description="Columns with a larger share of blanks are dropped."
    )
    cap_outliers: OptionalPositive = Field(
        description="Cap values this many interquartile ranges beyond the quartiles."
    )


class IntervalSettings(Section):
    """The intervals around predicted quantities."""

    level: Annotated[Number, Field(gt=0, lt=1), expecting("between 0 and 1, such as 0.9")] = Field(
        description="The share of results that an interval should hold."
    )


class CostSettings(Section):
    """What mistakes cost. With both, the threshold for a defect is set by cost and not by F1."""

    miss: OptionalPositive = Field(description="The cost of passing a defect.")
    false_alarm: OptionalPositive = Field(description="The cost of rejecting a good one.")

    @model_validator(mode="after")
    def _has_both_or_neither(self) -> Self:
        if (self.miss is None) != (self.false_alarm is None):
            raise ValueError("costs.miss and costs.false_alarm go together. Give both or neither.")
        return self


class Settings(Section):
    """All that decides a run."""

    model_config = ConfigDict(extra="ignore")  # Such as values for the rest of a user's study to refer to.

    seed: Annotated[WholeNumber, expecting("a whole number from 0 up")] = Field(
        description="Fixes the result, whatever the number of workers."
    )
    experiment_name: Name = Field(description="The MLflow experiment. By default it has the model's name.")
    device: Annotated[StrictStr, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$"), expecting("auto, cpu or cuda")] = (
        Field(description="Where networks are trained.")
    )
    data: DataSettings
    preparation: PreparationSettings
    selector: SelectorSettings
    optimizer: OptimizerSettings
    model: ModelSettings
    validation: ValidationSettings
    intervals: IntervalSettings
    costs: CostSettings
    rules: RulesSettings
    compute: ComputeSettings
