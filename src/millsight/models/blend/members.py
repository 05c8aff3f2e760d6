"""Which members the default model tries on a table: those that earn their time, to fit and to explain, at its width."""

from dataclasses import replace
from functools import partial

import numpy as np

from millsight.forms import Form, Narrowed
from millsight.models.blend.blending import Learner
from millsight.models.blend.sample import Sample
from millsight.models.gp.inference import learn_process
from millsight.models.gp.rich_tuning import learn_rich, learn_rotated
from millsight.models.gp.surface import learn_surface
from millsight.models.trees.random_trees import learn_boosting, learn_forest, rank_columns

MAX_ROTATED_COLUMNS = 7  # A rotated kernel is explained by enumeration, whose cost doubles with each column.
MAX_ROUGH_COLUMNS = 10  # For a quantity. Up to here, one more kernel costs little to explain.
MAX_ROUGH_ROWS = 500  # For a quantity. With more, the rich process's own rough kernel does better.
MIN_COLUMNS_TO_FOCUS = 16  # Among fewer, the other members find the useful columns unaided.
FOCUSED_COLUMNS = 10

learn_smooth = partial(learn_process, kernel="rbf")
learn_rough = partial(learn_process, kernel="exponential")


def members_for(sample: Sample) -> dict[str, Learner]:
    """The learners, by name. Labels say too little to learn the rich process's many parameters."""
    n_rows, n_columns = sample.X.shape
    is_quantity = not sample.is_classification
    is_wide = n_columns >= MIN_COLUMNS_TO_FOCUS
    rotates = is_quantity and 1 < n_columns <= MAX_ROTATED_COLUMNS
    is_small = n_columns <= MAX_ROUGH_COLUMNS and n_rows <= MAX_ROUGH_ROWS
    offers: list[tuple[str, Learner, bool]] = [
        ("rich Gaussian process", learn_rich, is_quantity and not is_wide and not rotates),
        ("rotated Gaussian process", learn_rotated, rotates),
        ("smooth Gaussian process", learn_smooth, is_wide or not is_quantity),
        ("rough Gaussian process", learn_rough, is_small or not is_quantity),
        ("focused Gaussian process", learn_focused, is_wide),
        ("response surface", learn_surface, is_quantity),
        ("extra trees", learn_forest, not rotates),
        ("boosted trees", learn_boosting, True),
    ]
    return {name: learner for name, learner, is_tried in offers if is_tried}


def learn_focused(sample: Sample) -> list[Form]:
    """A process on only the most useful columns: the rich one for a quantity, and the smooth one for classes."""
    columns = np.sort(rank_columns(sample)[:FOCUSED_COLUMNS])
    learn = learn_smooth if sample.is_classification else learn_rich
    [process] = learn(replace(sample, X=sample.X[:, columns]))
    return [Narrowed(columns, process)]
