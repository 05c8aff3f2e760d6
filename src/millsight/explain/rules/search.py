"""Search a matrix of ranks for a few rules that cover its positive rows and few others.

A rule is worth the positive rows that it alone covers, less the negative ones, less a price for each test. Sets of
rows are bitsets, and one pass over a set's histograms proposes its best test among all columns and thresholds.
"""

from typing import NamedTuple

import numba
import numpy as np

BINS = 128
AT_MOST, ABOVE, EQUAL, UNEQUAL = range(4)
LONGEST_RULE = 5
SCANNED_ROWS = 3000  # A test is proposed from this many rows of a set, and judged on all of them.
PROPOSALS = 10  # New rules tried at each cost.
COSTS = (2.5, 1.5, 1.0, 1.0)  # Of a negative row. Strict first rules leave room for the later ones.
OFFERED_COLUMNS = 0.6  # The share that a new rule may grow from, so that proposals differ.


class RankTest(NamedTuple):
    """A comparison with a rank. Rank 0 is a blank number, or a category too rare to name."""

    column: int
    kind: int
    rank: int
    or_blank: bool


Draft = list[RankTest]  # A rule during the search.


class Search:
    """`ranks` has shape (columns, rows), with the rows in random order. A category's ranks are below `BINS`."""

    def __init__(self, ranks: np.ndarray, categorical: np.ndarray, wanted: np.ndarray, price: float) -> None:
        self.ranks, self.categorical, self.wanted, self.price = ranks, categorical, wanted, price
        self.steps = -(-ranks.max(axis=1, keepdims=True).clip(1) // (BINS - 1))  # Ranks in a bin.
        self.bins = np.ascontiguousarray((-(-ranks // self.steps)).T, dtype=np.uint8)
        self.sizes = self.bins.max(axis=0).astype(np.int64) + 1
        self.positive, self.everything = _bitset(wanted), _bitset(np.ones_like(wanted))
        self.passing: dict[RankTest, np.ndarray] = {}

    def run(self, rng: np.random.Generator, max_tests: int) -> list[Draft]:
        """Rules with at most `max_tests` tests in all, the widest first."""
        rules: list[Draft] = []
        longest = min(LONGEST_RULE, max_tests)
        for cost in COSTS:
            for _ in range(PROPOSALS):
                free = self._uncovered(rules)
                parent = rules[rng.integers(len(rules))] if rules and rng.random() < 0.5 else []
                offered = (rng.random(len(self.sizes)) < OFFERED_COLUMNS) * self.sizes
                rule = self._grow([test for test in parent if rng.random() < 0.5], free, offered, longest)
                rule = self._polish(rule, free, cost, longest)
                if self._worth(rule, free) > 0:
                    rules.append(rule)
            self._trim(rules, max_tests)
            self._revise(rules, cost, max_tests)
        rules = [[test for test in rule if (self.passing[test] != self.everything).any()] for rule in rules]
        return sorted(rules, key=lambda rule: -self._worth(rule, self.everything))

    def _revise(self, rules: list[Draft], cost: float, max_tests: int) -> None:
        """Fit each rule again to the rows that the others leave, and drop one that does not pay there."""
        for k in reversed(range(len(rules))):
            rule = rules.pop(k)
            free, room = self._uncovered(rules), max_tests - sum(map(len, rules))
            rule = self._polish(rule, free, cost, min(LONGEST_RULE, room))
            if cost == 1:
                rule = self._sharpen(rule, free)
            if self._worth(rule, free) > 0:
                rules.insert(k, rule)

    def _trim(self, rules: list[Draft], max_tests: int) -> None:
        while sum(map(len, rules)) > max_tests:
            worths = [self._worth(rule, self._uncovered(rules[:k] + rules[k + 1 :])) for k, rule in enumerate(rules)]
            del rules[np.argmin(np.divide(worths, [max(1, len(rule)) for rule in rules]))]

    def _grow(self, rule: Draft, free: np.ndarray, offered: np.ndarray, longest: int) -> Draft:
        """Add the tests that raise the share of positive rows most, until it is over two thirds."""
        while len(rule) < longest:
            rows = self._covered(rule, free)
            positives, negatives = _count(rows, self.positive)
            if positives > 2 * negatives or positives <= self.price:
                break
            rule = [*rule, self._propose(rows, positives / negatives, offered)]
        return rule

    def _polish(self, rule: Draft, free: np.ndarray, cost: float, longest: int) -> Draft:
        """Drop, replace or add one test at a time, until a whole turn gains next to nothing."""
        worth, slot, idle = self._worth(rule, free, cost), 0, 0
        while idle <= len(rule):
            slot %= len(rule) + 1
            rest = rule[:slot] + rule[slot + 1 :]
            options, before = [rest], worth
            if len(rest) < longest:
                test = self._propose(self._covered(rest, free), cost, self.sizes)
                options.append([*rest[:slot], test, *rest[slot:]])
            for option in options:
                if option != rule and (value := self._worth(option, free, cost)) > worth:
                    rule, worth = option, value
            slot, idle = slot + 1, 0 if worth > before + self.price / 2 else idle + 1
        return rule

    def _sharpen(self, rule: Draft, free: np.ndarray) -> Draft:
        """Move each threshold from the edge of a bin to the middle of the best ranks."""
        for slot, test in enumerate(rule):
            if test.kind in (AT_MOST, ABOVE):
                rest = rule[:slot] + rule[slot + 1 :]
                flags = np.unpackbits(self._covered(rest, free).view(np.uint8), bitorder="little")
                rows = np.flatnonzero(flags.view(bool))
                gains = np.bincount(self.ranks[test.column, rows], 2.0 * self.wanted[rows] - 1, test.rank + 1).cumsum()
                best = np.flatnonzero(gains == (gains.max() if test.kind == AT_MOST else gains.min()))
                rule = [*rest[:slot], test._replace(rank=int(best[len(best) // 2])), *rest[slot:]]
        return rule

    def _propose(self, rows: np.ndarray, cost: float, sizes: np.ndarray) -> RankTest:
        counts = _histograms(self.bins, rows, self.positive)
        column, kind, last_bin, or_blank = _best_test(counts, sizes, self.categorical, cost)
        return RankTest(column, kind, last_bin * int(self.steps[column, 0]), or_blank)

    def _covered(self, rule: Draft, rows: np.ndarray) -> np.ndarray:
        for test in rule:
            if test not in self.passing:
                self.passing[test] = _bitset(_passes(self.ranks[test.column], test))
            rows = rows & self.passing[test]
        return rows

    def _uncovered(self, rules: list[Draft]) -> np.ndarray:
        rows = self.everything
        for rule in rules:
            rows = rows ^ self._covered(rule, rows)
        return rows

    def _worth(self, rule: Draft, free: np.ndarray, cost: float = 1.0) -> float:
        positives, negatives = _count(self._covered(rule, free), self.positive)
        return positives - cost * negatives - self.price * len(rule)


def _bitset(flags: np.ndarray) -> np.ndarray:
    words, packed = np.zeros(-(-len(flags) // 64), np.uint64), np.packbits(flags, bitorder="little")
    words.view(np.uint8)[: len(packed)] = packed
    return words


def _passes(ranks: np.ndarray, test: RankTest) -> np.ndarray:
    if test.kind in (EQUAL, UNEQUAL):
        return (ranks == test.rank) == (test.kind == EQUAL)
    passed = ranks > test.rank if test.kind == ABOVE else ranks <= test.rank
    return passed | (ranks == 0) if test.or_blank else passed & (ranks != 0)


@numba.njit(cache=True, nogil=True)
def _ones(word: np.uint64) -> int:
    """The set bits of a word, in the form that the compiler turns into one instruction."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count


@numba.njit(cache=True, nogil=True)
def _count(rows: np.ndarray, positive: np.ndarray) -> tuple[int, int]:
    """A set's positive and negative rows."""
    positives = total = 0
    for k in range(len(rows)):
        positives += _ones(rows[k] & positive[k])
        total += _ones(rows[k])
    return positives, total - positives


@numba.njit(cache=True, nogil=True)
def _histograms(bins: np.ndarray, rows: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Counts of shape (negative or positive, columns, bins) over the first rows of a set."""
    counts, seen = np.zeros((2, bins.shape[1], BINS), np.uint16), 0
    for k in range(len(rows)):
        word = rows[k]
        while word:
            lowest = word & (~word + np.uint64(1))
            word ^= lowest
            row, side = bins[64 * k + _ones(lowest - np.uint64(1))], counts[1 if positive[k] & lowest else 0]
            for j in range(len(row)):
                side[j, row[j]] += 1
            seen += 1
        if seen >= SCANNED_ROWS:
            break
    return counts


@numba.njit(cache=True, nogil=True)
def _best_test(
    counts: np.ndarray, sizes: np.ndarray, categorical: np.ndarray, cost: float
) -> tuple[int, int, int, bool]:
    """The test that keeps the most positives less `cost` times negatives, among each column's first `sizes` bins."""
    total = counts[1, 0].sum() - cost * counts[0, 0].sum()
    best, most = (0, ABOVE, 0, True), -np.inf
    for j in range(len(sizes)):
        blanks = counts[1, j, 0] - cost * counts[0, j, 0]
        below, kept_blanks = -blanks, max(blanks, 0.0)
        for b in range(1 if categorical[j] else 0, sizes[j]):
            here = counts[1, j, b] - cost * counts[0, j, b]
            below += here
            if categorical[j]:
                kind, first, second = EQUAL, here, total - here
            else:
                kind, first, second = AT_MOST, below + kept_blanks, total - blanks - below + kept_blanks
            if max(first, second) > most:
                most = max(first, second)
                best = (j, kind + (second > first), b, blanks > 0 and not categorical[j])
    return best
