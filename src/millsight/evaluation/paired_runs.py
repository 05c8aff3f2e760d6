"""Test a leading run against others, on the rows that both held out."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from millsight.evaluation.significance import holm, paired_p


@dataclass(frozen=True, kw_only=True)
class MeanLosses:
    """A configuration's held-out rows, with each one's losses averaged over the seeds."""

    rows: np.ndarray
    groups: np.ndarray
    squared: np.ndarray
    absolute: np.ndarray

    @classmethod
    def of(cls, predictions: list[pd.DataFrame]) -> Self:
        """From each seed's table of predictions."""
        table = pd.concat(predictions) if len(predictions) > 1 else predictions[0]
        rows, position, n_seeds = np.unique(table["row"].to_numpy(), return_inverse=True, return_counts=True)
        losses = table["loss"].to_numpy()
        return cls(
            rows=rows,
            groups=np.bincount(position, table["group"].to_numpy()) / n_seeds,
            squared=np.bincount(position, losses) / n_seeds,
            absolute=np.bincount(position, np.sqrt(losses)) / n_seeds,
        )


class _PairedTest(NamedTuple):
    rows: int
    extra_loss: float
    p_plain_t_test: float
    p_corrected: float


def paired_tests(best_first: list[MeanLosses], *, inflation: float, absolute: bool) -> pd.DataFrame:
    """A row for each run but the first, which it is tested against.

    `absolute` tests absolute errors. That suits a quantity, where a few rows dominate the squared errors and leave a
    test no power.
    """
    leader, *others = best_first
    tests = [_paired_test(leader, other, inflation=inflation, absolute=absolute) for other in others]
    table = pd.DataFrame(tests, columns=list(_PairedTest._fields), dtype=float)
    table["p_holm"] = holm(table.p_corrected.to_numpy())
    return table


def _paired_test(leader: MeanLosses, other: MeanLosses, *, inflation: float, absolute: bool) -> _PairedTest:
    rows, in_leader, in_other = np.intersect1d(leader.rows, other.rows, return_indices=True)
    if absolute:
        extra = other.absolute[in_other] - leader.absolute[in_leader]
    else:
        extra = other.squared[in_other] - leader.squared[in_leader]
    return _PairedTest(
        rows=len(rows),
        extra_loss=extra.mean() if len(rows) else 0.0,
        p_plain_t_test=paired_p(extra, groups=rows),
        p_corrected=paired_p(extra, groups=leader.groups[in_leader], inflation=inflation),
    )
