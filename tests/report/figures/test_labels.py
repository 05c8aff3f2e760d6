from hypothesis import given, settings
from hypothesis import strategies as st

from millsight.report.figures.labels import labels, width

NAMES = st.lists(st.text("ab 纤$\n", max_size=5), min_size=1, max_size=6, unique=True)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(NAMES, st.sampled_from(["", "long name " * 9, "纤维" * 40]), st.sampled_from([(5, 1), (20, 1), (30, 2)]))
def test_labels_fit_and_stay_apart(middles, padding, room):
    shown = labels([padding + middle + padding for middle in middles], *room)
    assert len(set(shown)) == len(middles)
    assert all(width(label) <= room[0] + 8 and label.count("\n") < room[1] for label in shown)
