from millsight.advise.parsing import parse_specs


def test_names_may_hold_any_sign():
    columns = ["a=b: [c], d", "a"]
    assert parse_specs(["a=b: [c], d=-2:-1", "A"], columns) == {"a=b: [c], d": "-2:-1", "a": None}
