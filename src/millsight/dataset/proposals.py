"""The columns that `design next` adds to a sheet. They say what was expected of a run, so none is an input."""

from collections.abc import Collection

ROUND = "design_round"
WHY = "why"
CHANCE_BETTER = "probability_better"
PREDICTION = "prediction"
LOWER = "prediction_lower"
UPPER = "prediction_upper"
CHANCE_IN_SPEC = "probability_in_spec"
PROPOSAL_COLUMNS = (ROUND, WHY, CHANCE_BETTER, PREDICTION, LOWER, UPPER, CHANCE_IN_SPEC)


def proposal_columns(columns: Collection[str]) -> list[str]:
    """None, unless the sheet has been through `design next`, since a user's own column may be called `prediction`.

    >>> proposal_columns(["prediction", "yield"]), proposal_columns(["prediction", "design_round"])
    ([], ['design_round', 'prediction'])
    """
    if ROUND not in columns and CHANCE_BETTER not in columns:
        return []
    return [name for name in PROPOSAL_COLUMNS if name in columns]
