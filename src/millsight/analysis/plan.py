"""How a run is validated, and the fits that this takes."""

from collections.abc import Callable
from dataclasses import dataclass, field

from millsight.dataset.dataset import Dataset
from millsight.evaluation.splits import Folds
from millsight.recipe.cache import Cache
from millsight.recipe.recipe import Recipe
from millsight.recipe.validation import Validation, shuffled_predictions, validate


@dataclass(frozen=True)
class Plan:
    """How to validate and explain. `costs` are those of a miss and of a false alarm."""

    folds: Folds = field(default_factory=Folds)
    level: float = 0.9
    costs: tuple[float, float] | None = None
    rules: tuple[str, ...] = ()  # Methods; the first one's list is saved with the model.
    shuffled: bool = False  # Also find what shuffled folds would have claimed.
    workers: int = 1
    spare: Callable[[], int] = int  # The cores that other jobs have left idle by now.
    finished: Cache | None = None

    def validate(self, recipe: Recipe, data: Dataset) -> Validation:
        """Fit the recipe in each fold, and on all rows."""
        return validate(recipe, data, self.folds, self.workers, self.finished, self.spare)

    def validate_shuffled(self, tuned: Recipe, data: Dataset) -> Validation:
        """Fit the tuned recipe in folds that ignore lots, repeats and time."""
        return shuffled_predictions(tuned, data, self.folds, self.workers, self.finished)
