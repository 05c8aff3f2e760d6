"""How a run is validated, and the fits that this takes."""

from dataclasses import KW_ONLY, dataclass, field

from millsight.dataset.dataset import Dataset
from millsight.dataset.spec import Spec
from millsight.evaluation.splits import Folds, Split
from millsight.recipe.fitting import Fitter
from millsight.recipe.recipe import Recipe
from millsight.recipe.validation import Validation, validate, validate_shuffled


@dataclass(frozen=True)
class Plan:
    """How to validate and explain."""

    folds: Folds = field(default_factory=Folds)
    _: KW_ONLY
    splits: list[Split] | None = None  # Where they are shared with other targets.
    level: float = 0.9  # Of the intervals.
    costs: tuple[float, float] | None = None  # Of a miss, and of a false alarm.
    spec: Spec | None = None  # The limits of a quantity.
    rules: tuple[str, ...] = ()  # Methods; the first one's list is saved with the model.
    shuffled: bool = False  # Also find what shuffled folds would have claimed.
    fitter: Fitter = field(default_factory=Fitter)

    @property
    def workers(self) -> int:
        """The size of the pool."""
        return self.fitter.workers

    def validate(self, recipe: Recipe, data: Dataset) -> Validation:
        """Fit the recipe in each fold, and on all rows."""
        return validate(recipe, data, self.folds, fitter=self.fitter, splits=self.splits)

    def validate_shuffled(self, tuned: Recipe, data: Dataset) -> Validation:
        """Fit the tuned recipe in folds that ignore lots, repeats and time."""
        return validate_shuffled(tuned, data, self.folds, fitter=self.fitter)
