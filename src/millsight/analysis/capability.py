"""The process against its specification, and how well held-out chances told its good rows from its bad."""

import numpy as np
import pandas as pd

from millsight.dataset.spec import Spec

CAPABILITY_DEVIATIONS = 3  # Ppk is 1 where the nearer limit is this many standard deviations from the mean.
MIN_ROWS_OF_A_KIND = 5  # With fewer good or fewer bad rows, sorting them is not tested.
ALARM_CHANCE = 0.5  # A row is called bad where its chance of passing is under this.


def capability_metrics(y: np.ndarray, spec: Spec) -> dict[str, float]:
    """Of all the results. Ppk takes their overall standard deviation, as ISO 22514 and Minitab do."""
    low, high = spec.ends
    room = min(y.mean() - low, high - y.mean())
    return {
        "ppk": float(room / (CAPABILITY_DEVIATIONS * y.std(ddof=1))),
        "share_out_of_spec": float(1 - spec.holds(y).mean()),
    }


def sorting_metrics(predictions: pd.DataFrame, spec: Spec) -> dict[str, float]:
    """From the held-out rows that have a `probability_in_spec`. The skill is left out where they cannot show it.

    It is the share of the Brier score that the model saves, against giving every row the share that passed.
    """
    scored = predictions.dropna(subset="probability_in_spec")
    chance = scored.probability_in_spec.to_numpy()
    is_good = spec.holds(scored.actual.to_numpy())
    is_alarm = chance < ALARM_CHANCE
    metrics = {
        "spec_good_rows": float(is_good.sum()),
        "spec_bad_rows": float((~is_good).sum()),
        "spec_caught": float((is_alarm & ~is_good).sum()),
        "spec_false_alarms": float((is_alarm & is_good).sum()),
    }
    if min(is_good.sum(), (~is_good).sum()) >= MIN_ROWS_OF_A_KIND:
        metrics["spec_skill"] = float(1 - np.mean((chance - is_good) ** 2) / is_good.var())
    return metrics
