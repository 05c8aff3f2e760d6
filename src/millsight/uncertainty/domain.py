"""Which rows are unlike those that the model was trained on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from millsight.evaluation.splits import Folds, Split
from millsight.portable import Portable
from millsight.preparation.encoder import UNSEEN, Encoder
from millsight.preparation.mixtures import Mixture
from millsight.uncertainty.intervals import conformal_quantile

ORDINARY = 0.99  # The share of ordinary new rows that are not flagged.
FOLDS = 10
TESTED_ROWS = 5000
FEW_GROUPS = 8.0  # Limits are this many over the number of groups wider, since a few groups show only a few extremes.
RELIED_ON = 15  # At least this many of the most important inputs keep the ceiling `FARTHEST`, however they spike.
RELIED_ALARMS = 0.008  # More do, while they flag no more than this share of ordinary rows.
REFERENCE_ROWS = 1000
BLOCK = 512
LANDMARKS = 32
SURE = 0.99  # A signal under this share of its limit is under the limit, however it is rounded.
STRAY_BLANKS = 0.002  # The share of ordinary rows that may be flagged for a blank.
CLIP = 5.0
TAIL = 0.05  # The share of a column's rows at each end that make its tail.
LONG_TAIL = 0.5  # A tail that covers more of the range than this belongs to a column that spikes.
# A few wild columns must not hide faults in the others, so these are flagged whatever the held-out rows say:
FARTHEST = 0.49  # A value this many `reach` beyond its range.
LOOSEST = 1.75  # A residual against one partner this many times training's worst, if it is over a standard deviation.
RANGE_EASING = 0.32
WIDE = 50  # Past this many columns both ease, since each column is another chance of a false alarm.


@dataclass(frozen=True, eq=False)
class Domain(Portable, tag="domain"):
    """Four signals: a value beyond its range, a broken tie to one input or to all the others, and no near rows.

    Each is divided by its usual held-out size, and the largest meets one threshold, which is 1.
    """

    low: np.ndarray  # For each column of codes; for a category, −∞ and its last level that the model knows.
    high: np.ndarray
    reach: np.ndarray  # (2, columns): the unit of a value beyond each end. The range, or more past a long tail.
    centre: np.ndarray  # The rest are for the columns of the model's matrix.
    spread: np.ndarray
    bulk: np.ndarray  # (3, columns): where the tails start, and the mean between. Ties ignore what lies beyond.
    ties: np.ndarray  # (columns, ties): turns a row into the scaled residuals of the columns that others predict well.
    pairs: int  # How many of the ties, which come first, are to a single partner.
    reference: np.ndarray  # Standardised training rows.
    limits: np.ndarray  # One for each signal.
    never_blank: np.ndarray  # For each column of codes, whether a blank puts a row out of range.
    mixtures: tuple[Mixture, ...] = ()

    def novelty(self, codes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """1 for a row in range, and more the further out it is. An unseen category or blank is infinitely far."""
        novelty = np.ones(len(codes))
        if len(rows := np.flatnonzero(self._doubtful(codes, matrix))):
            novelty[rows] = (self._signals(codes[rows], matrix[rows]) / self.limits).max(axis=1, initial=1)
        for mixture in self.mixtures:
            np.maximum(novelty, mixture.departure(codes), out=novelty)
        return novelty

    def explain_novelty(self, encoder: Encoder, codes: np.ndarray, matrix: np.ndarray) -> list[str]:
        """For each row, which inputs put it out of range."""
        names, z = np.array(encoder.columns, dtype=object), self._standard(matrix)
        beyond = self._beyond(codes) / self.limits[0]
        broken = self._broken(z) / self._tie_limits
        found = []
        for row in range(len(codes)):
            if totals := self._missed_totals(names, codes[[row]]):
                found.append("; ".join(totals))
                continue
            if beyond[row].max() > 1:
                worst = [j for j in np.argsort(-beyond[row])[:5] if beyond[row, j] > 1]
                kinds = np.where(encoder.categorical[worst], "an unseen category", "outside the training range")
                too_rare = encoder.categorical[worst] & (codes[row, worst] != UNSEEN)
                kinds = np.where(too_rare, "a category too rare to learn", kinds)
                kinds = np.where(np.isnan(codes[row, worst]), "blank, as it never was in training", kinds)
                found.append("; ".join(f"{name} is {kind}" for name, kind in zip(names[worst], kinds, strict=True)))
                continue
            if broken[row].max(initial=0) > 1:
                weights = np.abs(self.ties[:, broken[row].argmax()]) * (self.bulk[1] - self.bulk[0])
            else:
                gaps = np.square(self.reference - z[row])
                weights = gaps[gaps.sum(axis=1).argmin()]
            weights = np.bincount(encoder.input_of_column, weights)
            worst = [j for j in np.argsort(-weights)[:3] if weights[j] > 0.25 * weights.max()]
            found.append(f"an unusual combination of {', '.join(names[worst])}")
        return found

    def _missed_totals(self, names: np.ndarray, row: np.ndarray) -> list[str]:
        return [
            f"{', '.join(names[mixture.parts])} add up to {np.nansum(row[0, mixture.parts]):.6g}, not {mixture.total:g}"
            for mixture in self.mixtures
            if mixture.departure(row)[0] > 1
        ]

    def _doubtful(self, codes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """A quick test that clears most ordinary rows. One that is near a landmark needs no nearer neighbour."""
        if len(codes) < LANDMARKS:
            return np.ones(len(codes), dtype=bool)
        z, (least, most), landmarks = self._standard(matrix), self._fences, self._landmarks
        closeness = self.reference[landmarks] @ z.T - self._half_lengths[landmarks, None]
        doubtful = np.einsum("ij,ij->i", z, z) - 2 * closeness.max(axis=0) > (SURE * self.limits[3]) ** 2
        inside = (codes >= least) & (codes <= most)
        if not self.never_blank.all():
            inside |= np.isnan(codes) & ~self.never_blank
        doubtful |= ~inside.all(axis=1)
        return doubtful | (self._broken(z) > SURE * self._tie_limits).any(axis=1)

    def _signals(self, codes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        signals = np.empty((len(codes), 4))
        for start in range(0, len(codes), BLOCK):
            rows = slice(start, start + BLOCK)
            z = self._standard(matrix[rows])
            closeness, broken = z @ self.reference.T, self._broken(z)
            closeness -= self._half_lengths
            nearest = self.reference[closeness.argmax(axis=1)]
            nearest -= z
            signals[rows, 0] = self._beyond(codes[rows]).max(axis=1)
            signals[rows, 1] = broken[:, : self.pairs].max(axis=1, initial=0)
            signals[rows, 2] = broken[:, self.pairs :].max(axis=1, initial=0)
            signals[rows, 3] = np.sqrt(np.einsum("ij,ij->i", nearest, nearest))
        return signals

    @cached_property
    def _half_lengths(self) -> np.ndarray:
        return np.square(self.reference).sum(axis=1) / 2

    @cached_property
    def _landmarks(self) -> np.ndarray:
        """The most central rows, which are near everything in many columns, and some others, for few columns."""
        return np.r_[np.argsort(self._half_lengths)[: LANDMARKS // 2], : min(len(self.reference), LANDMARKS // 2)]

    @cached_property
    def _fences(self) -> tuple[np.ndarray, np.ndarray]:
        below, above = SURE * self.limits[0] * self.reach
        return np.where(np.isinf(self.low), 0, self.low - below), np.where(
            np.isinf(self.low), self.high, self.high + above
        )

    @cached_property
    def _tie_limits(self) -> np.ndarray:
        return np.where(np.arange(self.ties.shape[1]) < self.pairs, self.limits[1], self.limits[2])

    def _standard(self, matrix: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            z = matrix.astype(np.float32)
            z -= self.centre.astype(np.float32)
            z /= self.spread.astype(np.float32)
        return z.clip(-CLIP, CLIP, out=z)

    def _broken(self, z: np.ndarray) -> np.ndarray:
        if not self.ties.size:
            return z[:, :0]
        return np.abs((np.minimum(np.maximum(z, self.bulk[0]), self.bulk[1]) - self.bulk[2]) @ self.ties)

    def _beyond(self, codes: np.ndarray) -> np.ndarray:
        """How far each cell is outside its column's range."""
        category = np.isinf(self.low)
        beyond = np.zeros_like(codes)
        rows, j = np.nonzero((codes < self.low) | (codes > self.high) | (category & (codes == UNSEEN)))
        cells = codes[rows, j]
        outside = np.maximum((self.low[j] - cells) / self.reach[0, j], (cells - self.high[j]) / self.reach[1, j])
        beyond[rows, j] = np.where(category[j], np.inf, outside)
        beyond[np.isnan(codes) & self.never_blank] = np.inf
        return beyond


def learn_domain(
    encoder: Encoder, codes: np.ndarray, groups: np.ndarray | None = None, importance: np.ndarray | None = None
) -> Domain:
    """Thresholds come from groups held out in turn, so that they suit new rows however many the columns.

    `importance` says how much the model relies on each input.
    """
    matrix = encoder.expand(codes)
    splits = _splits(len(codes), groups)
    signals = []
    excursions = []
    for train, test in splits:
        rest = _describe(encoder, codes[train], matrix[train])
        signals.append(rest._signals(codes[test], matrix[test]))
        excursions.append(replace(rest, reach=_spans(rest))._beyond(codes[test]))
    held = np.concatenate(signals)
    held = held[np.isfinite(held[:, 0])] if np.isfinite(held[:, 0]).any() else np.nan_to_num(held, posinf=0)
    usual = np.maximum(np.quantile(held, ORDINARY, axis=0), [0.05, 1.0, 1.0, 0.5])
    limits = usual * max(conformal_quantile(np.sort((held / usual).max(axis=1)), ORDINARY), 1.0)
    limits[[0, 2, 3]] *= 1 + FEW_GROUPS / (len(codes) if groups is None else len(np.unique(groups)))
    slack = max(1, codes.shape[1] / WIDE) ** 0.25
    limits[0] = min(limits[0], FARTHEST * max(1, codes.shape[1] / WIDE) ** RANGE_EASING)
    domain = _describe(encoder, codes, matrix, limits[1] / slack)
    reach = domain.reach.copy()
    if importance is not None:
        relied = _relied_on(np.where(encoder.categorical, 0, importance), np.concatenate(excursions) > FARTHEST)
        reach[:, relied] = np.minimum(reach, _spans(domain) * FARTHEST / limits[0])[:, relied]
    never_blank = _never_blank(np.isnan(codes), splits)
    return replace(domain, limits=limits, reach=reach, never_blank=never_blank, mixtures=encoder.mixtures)


def _splits(rows: int, groups: np.ndarray | None) -> list[Split]:
    """Only as many grouped folds as it takes to test `TESTED_ROWS`."""
    splits = []
    tested = 0
    for train, test in Folds("kfold", FOLDS).split(np.zeros(rows), False, groups, None):
        if tested < TESTED_ROWS:
            splits.append((train, test[:TESTED_ROWS]))
            tested += len(test)
    return splits


def _spans(domain: Domain) -> np.ndarray:
    """Each number's training range, laid out as `Domain.reach`."""
    spans = domain.high - domain.low
    return np.tile(np.where(np.isfinite(spans) & (spans > 0), spans, 1.0), (2, 1))


def _relied_on(importance: np.ndarray, far: np.ndarray) -> np.ndarray:
    """The most important inputs. `far` marks the held-out cells that the strict ceiling would flag."""
    order = np.argsort(-importance, kind="stable")[: np.count_nonzero(importance)]
    alarms = np.logical_or.accumulate(far[:, order], axis=1).mean(axis=0)
    return order[: max(RELIED_ON, int(np.sum(alarms <= RELIED_ALARMS)))]


def _never_blank(blank: np.ndarray, splits: list[Split]) -> np.ndarray:
    """The complete columns; or none, where held-out rows often bring a column's first blank, as new rows will too."""
    first = np.concatenate([(blank[b] & ~blank[a].any(axis=0)).any(axis=1) for a, b in splits])
    return ~blank.any(axis=0) & (first.mean() <= STRAY_BLANKS)


def _describe(encoder: Encoder, codes: np.ndarray, matrix: np.ndarray, pair_limit: float = 1.0) -> Domain:
    filled, numeric = np.where(np.isfinite(codes), codes, encoder.fill), ~encoder.categorical[encoder.input_of_column]
    least, lower, upper, most = np.quantile(filled, [0, TAIL, 1 - TAIL, 1], axis=0)
    low = np.where(encoder.categorical, -np.inf, least)
    high = np.where(encoder.categorical, encoder.widths - 1, most)
    span = np.where(most > least, most - least, 1.0)
    reach = span * np.maximum(np.array([lower - least, most - upper]) / (LONG_TAIL * span), 1) ** 2
    spread = np.where(numeric & (np.ptp(matrix, axis=0) > 0), matrix.std(axis=0), 1.0)
    none = np.zeros(0)
    domain = Domain(
        low, high, reach, matrix.mean(axis=0), spread, none, none, 0, none, np.ones(4), np.zeros(len(low), bool)
    )
    z = domain._standard(matrix)
    ends = np.where(numeric, np.quantile(z, [TAIL, 1 - TAIL], axis=0), [[-1], [1]])
    inner = z.clip(ends[0], ends[1])
    middle, scale = inner.mean(axis=0), np.maximum(inner.std(axis=0), 1e-4)
    ties, pairs = _ties((inner - middle) / scale, numeric, pair_limit)
    bulk, ties = np.vstack([ends, middle]).astype(np.float32), (ties / scale[:, None]).astype(np.float32)
    distinct = z[np.sort(np.unique(z @ np.random.default_rng(0).normal(size=z.shape[1]), return_index=True)[1])]
    reference = np.random.default_rng(0).permutation(distinct)[:REFERENCE_ROWS]
    return replace(domain, bulk=bulk, ties=ties, pairs=pairs, reference=reference)


def _ties(z: np.ndarray, numeric: np.ndarray, pair_limit: float) -> tuple[np.ndarray, int]:
    """Regress each number on its closest partner and, given rows enough, on all the other columns."""
    count, width = z.shape
    moments = z.T @ z / count + 1e-4 * np.eye(width)
    scale = np.sqrt(moments.diagonal())
    partner = np.abs(moments / np.outer(scale, scale) - np.eye(width)).argmax(axis=0)
    own = np.arange(width)
    ties = np.eye(width)
    ties[partner, own] -= np.where(partner == own, 0, moments[partner, own] / moments[partner, partner])
    if count >= 4 * width > 8:
        precision = np.linalg.inv(moments + 1e-3 * np.eye(width))
        ties, own = np.hstack([ties, precision / precision.diagonal()]), np.tile(own, 2)
    residuals = np.abs(z @ ties)
    useful = numeric[own] & (scale[own] > 0.5) & (np.square(residuals).mean(axis=0) < 0.5)
    worst, pairs = np.maximum(np.quantile(residuals[:, useful], 0.995, axis=0), 0.1), int(useful[:width].sum())
    worst[:pairs] = np.minimum(worst[:pairs], np.maximum(LOOSEST * worst[:pairs], 1) / pair_limit)
    return ties[:, useful] / worst, pairs
