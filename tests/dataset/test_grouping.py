import numpy as np
import pandas as pd
import pytest

from millsight.dataset.grouping import merge_groups


def first_linked_row(groups, lots):
    """By the transitive closure of the rows' links."""
    linked = (groups[:, None] == groups) | ((lots[:, None] == lots) & (lots >= 0))
    for _ in range(len(groups).bit_length()):
        linked = linked @ linked
    return linked.argmax(axis=1)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("lowest_lot", [0, -1])
@pytest.mark.parametrize("has_repeats", [True, False])
def test_merged_groups_are_the_linked_rows_in_order_of_appearance(seed, lowest_lot, has_repeats):
    rng = np.random.default_rng(seed)
    groups = rng.integers(60, size=70) if has_repeats else rng.permutation(70)
    lots = rng.integers(-10, 50, size=70).clip(lowest_lot)
    assert merge_groups(groups, lots).tolist() == pd.factorize(first_linked_row(groups, lots))[0].tolist()


def test_rows_without_lots_keep_their_groups():
    assert merge_groups(np.array([0, 1, 0, 2]), np.full(4, -1)).tolist() == [0, 1, 0, 2]
