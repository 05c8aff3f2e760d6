"""Fill a batch one run at a time, and say what to expect of each run and of the campaign."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from millsight.advise.next_runs.campaign import Campaign
from millsight.advise.next_runs.factors import Factors
from millsight.advise.next_runs.outlook import Limit, Outlook, learn_outlook
from millsight.advise.next_runs.search import FreeSearch, ListSearch
from millsight.dataset.proposals import CHANCE_BETTER, CHANCE_IN_SPEC, LOWER, PREDICTION, UPPER, WHY
from millsight.errors import UserError
from millsight.findings import Finding
from millsight.wording import percent

MAX_SUPPOSED_RUNS = 200  # Of those under way, the last ones.
LEVEL = 0.9  # Of the intervals.
QUANTILES = 200  # For each member, of which its part of the prediction is made up.
SAME_DIGITS = 9  # Settings that agree to this many decimals of their range are the same run.

# In standard deviations of the scores so far.
PROMISING_SHORTFALL = 0.25  # A run that is expected to fall further short of the best was chosen to explore.
UNKNOWN_SPREAD = 1.0  # So was one of which this little is known.
WORTHWHILE_GAIN = 0.1

MIN_PROMISING_CHANCE = 0.25  # Of meeting the limits.
MIN_PAYING_CHANCE = 0.05
MIN_RESULTS_PER_FACTOR = 3  # Fewer are no ground for stopping.


@dataclass(frozen=True, kw_only=True)
class Batch:
    """The runs to make next, best first."""

    settings: np.ndarray
    positions: list[int] | None  # Among the candidates.
    expectations: pd.DataFrame
    chance_of_gain: float  # For the likeliest of them, that it is truly and noticeably better than the best.
    findings: tuple[Finding, ...]


def plan_batch(
    campaign: Campaign,
    factors: Factors,
    *,
    count: int,
    candidates: np.ndarray | None,
    rng: np.random.Generator,
    checkpoint: Callable[[], None],
) -> Batch:
    """Each run is the best, supposing that those under way and those chosen before it are made."""
    taken = np.vstack([campaign.finished, campaign.under_way])
    listed = None
    if candidates is None:
        factors.feasible.check()
        axes = factors.axes(taken, is_listed=False)
    else:
        listed = ListSearch(candidates, _untried(candidates, taken, factors), chosen=[], count=count)
        axes = factors.axes(np.vstack([taken, candidates]), is_listed=True)
    studied = campaign.studied(rng)
    learned = learn_outlook(studied, axes, rng)
    leaders = learned.leaders(studied.finished)
    present = learned.after(leaders, rng)
    search = listed or FreeSearch(factors.feasible, leaders=leaders, taken=taken, count=count, rng=rng)

    outlook = replace(present, shuns_edges=listed is None).after(campaign.under_way[-MAX_SUPPOSED_RUNS:], rng)
    rows = []
    for _ in range(count):
        checkpoint()
        row = search.choose(outlook)
        if row is None:
            break
        rows.append(row)
        outlook = outlook.after(row[None], rng)
    if not rows:
        raise UserError("Every feasible setting has been run or is under way. Widen a range, or add levels.")

    settings = np.array(rows)
    chance_of_gain = float(present.chance_of_gain(settings, WORTHWHILE_GAIN).max())
    findings = []
    if len(rows) < count:
        findings.append(Finding("few_left", f"Only {len(rows)} of the {count} runs asked for are left to try."))
    if chance_of_gain < MIN_PAYING_CHANCE and len(campaign.results) >= MIN_RESULTS_PER_FACTOR * len(axes):
        findings.append(_unlikely_to_pay(campaign, chance_of_gain))
    return Batch(
        settings=settings,
        positions=listed.chosen if listed else None,
        expectations=_expectations(campaign, learned, settings, leaders=leaders),
        chance_of_gain=chance_of_gain,
        findings=tuple(findings),
    )


def _untried(candidates: np.ndarray, taken: np.ndarray, factors: Factors) -> np.ndarray:
    """The positions of the feasible candidates that repeat neither a run nor each other."""
    is_feasible = factors.feasible.allows(candidates)
    if not is_feasible.any():
        raise UserError(f"None of the {len(candidates):,} candidates is within the bounds and constraints. Ease one.")
    settings = np.vstack([taken, candidates])
    widths = np.ptp(settings, axis=0)
    is_repeat = pd.DataFrame((settings / np.where(widths > 0, widths, 1)).round(SAME_DIGITS)).duplicated().to_numpy()
    untried = np.flatnonzero(is_feasible & ~is_repeat[len(taken) :])
    if not len(untried):
        raise UserError("Every feasible candidate has been run or is under way. Add more candidates.")
    return untried


def _expectations(campaign: Campaign, outlook: Outlook, settings: np.ndarray, *, leaders: np.ndarray) -> pd.DataFrame:
    """What each run will measure, going by the finished runs alone.

    As far as the processes are in doubt, a new run is just one more like those before it.
    """
    points = outlook.axes(settings)
    surrogate = outlook.surrogate
    mean, spread = surrogate.predict_measured(points)
    normal = ndtri((np.arange(QUANTILES) + 0.5) / QUANTILES)
    results = surrogate.scale.result(mean[:, :1] + spread * normal[:, None])
    lower, median, upper = _quantiles(results.reshape(-1, len(settings)), campaign.results, doubt=outlook.doubt)

    in_spec = outlook.chance_in_spec(points, measured=True).mean(axis=(0, 1))
    better = in_spec
    is_promising = (in_spec >= MIN_PROMISING_CHANCE) & (surrogate.predict(points)[1].mean(axis=(0, 1)) < UNKNOWN_SPREAD)
    best = campaign.best_so_far[-1]
    if not np.isnan(best):
        beating = Limit.of(surrogate, campaign.aim.better_than(best))
        modelled = beating.chance(points, measured=True).mean(axis=(0, 1))
        better = in_spec * ((1 - outlook.doubt) * modelled + outlook.doubt / (len(campaign.results) + 1))
        leading_mean, _ = surrogate.predict(outlook.axes(leaders))
        leading_merit = outlook.merit(leading_mean).mean(axis=(0, 1)).max()
        is_promising &= outlook.merit(mean).mean(axis=(0, 1)) >= leading_merit - PROMISING_SHORTFALL
    columns = {
        WHY: np.where(is_promising, "promising", "unexplored"),
        CHANCE_BETTER: better,
        PREDICTION: median,
        LOWER: lower,
        UPPER: upper,
    }
    return pd.DataFrame(columns | ({CHANCE_IN_SPEC: in_spec} if campaign.others else {}))


def _quantiles(modelled: np.ndarray, past: np.ndarray, *, doubt: float) -> np.ndarray:
    """The interval's ends and the median, of each column of modelled results mixed with the past ones."""
    results = np.vstack([modelled, np.tile(past[:, None], modelled.shape[1])])
    weights = np.r_[np.full(len(modelled), (1 - doubt) / len(modelled)), np.full(len(past), doubt / len(past))]
    return np.quantile(results, [(1 - LEVEL) / 2, 0.5, (1 + LEVEL) / 2], axis=0, weights=weights, method="inverted_cdf")


def _unlikely_to_pay(campaign: Campaign, chance: float) -> Finding:
    start = "More runs are unlikely to pay: the best chance that one of these"
    if np.isnan(campaign.best_so_far[-1]):
        return Finding("unlikely_to_pay", f"{start} meets the limits is {percent(chance)}.", "Ease a limit or a bound.")
    message = f"{start} is noticeably better than the best so far is {percent(chance)}."
    return Finding("unlikely_to_pay", message, "Repeat the best run to confirm it, or widen the bounds.")
