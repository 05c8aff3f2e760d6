"""The columns that `design next` adds to a sheet. They say what was expected of a run, so none is an input."""

from collections.abc import Collection

ROUND = "design_round"
WHY = "why"
CHANCE_BETTER = "probability_better"
PREDICTION = "prediction"
LOWER = "lower"
UPPER = "upper"
CHANCE_IN_SPEC = "probability_in_spec"
PROPOSAL_COLUMNS = (ROUND, WHY, CHANCE_BETTER, PREDICTION, LOWER, UPPER, CHANCE_IN_SPEC)


def proposal_columns(columns: Collection[str]) -> list[str]:
    """None, unless the sheet has been through `design next`, since a user's own column may be called `lower`.

    >>> proposal_columns(["lower", "yield"]), proposal_columns(["lower", "probability_better"])
    ([], ['probability_better', 'lower'])
    """
    if ROUND not in columns and CHANCE_BETTER not in columns:
        return []
    return [name for name in PROPOSAL_COLUMNS if name in columns]
