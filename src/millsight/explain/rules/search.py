"""Search a matrix of ranks for a few rules that cover its positive rows and few others.

A rule is *worth* the positive rows that it alone covers, less a cost for each negative one, less a price for each
test. Sets of rows are bitsets, and the *free* rows are those that no other rule covers.
"""

from typing import NamedTuple

import numpy as np

from millsight.explain.rules.histograms import (
    ABOVE,
    AT_MOST,
    EQUAL,
    N_BINS,
    UNEQUAL,
    as_bitset,
    best_test,
    count_rows,
    histograms,
    members,
)

MAX_TESTS_PER_RULE = 5
COSTS = (2.5, 1.5, 1.0, 1.0)  # Of a negative row, in each round. Strict first rules leave room for the later ones.
PROPOSALS_PER_ROUND = 10
OFFERED_COLUMN_SHARE = 0.6  # A new rule may grow only from these, so that proposals differ.
PARENT_CHANCE = 0.5  # That a new rule starts from an earlier one.
INHERITANCE_CHANCE = 0.5  # That it keeps each test of that rule.


class RankTest(NamedTuple):
    """A comparison with a rank. Rank 0 is a blank number, or a category too rare to name."""

    column: int
    kind: int
    rank: int
    or_blank: bool

    def passes(self, ranks: np.ndarray) -> np.ndarray:
        """Whether each of its column's ranks passes."""
        if self.kind == EQUAL:
            return ranks == self.rank
        if self.kind == UNEQUAL:
            return ranks != self.rank
        passed = ranks > self.rank if self.kind == ABOVE else ranks <= self.rank
        return passed | (ranks == 0) if self.or_blank else passed & (ranks != 0)


Draft = list[RankTest]  # A rule during the search.


class RuleSearch:
    """`ranks` has shape (columns, rows), with the rows in random order. A category's ranks are below `N_BINS`."""

    def __init__(self, ranks: np.ndarray, *, is_category: np.ndarray, is_positive: np.ndarray, price: float) -> None:
        self.ranks = ranks
        self.is_category = is_category
        self.is_positive = is_positive
        self.price = price
        self.ranks_per_bin = _divide_up(ranks.max(axis=1).clip(1), N_BINS - 1)
        self.bins = np.ascontiguousarray(_divide_up(ranks, self.ranks_per_bin[:, None]).T, dtype=np.uint8)
        self.n_bins = self.bins.max(axis=0).astype(np.int64) + 1
        self.positive = as_bitset(is_positive)
        self.every_row = as_bitset(np.ones_like(is_positive))
        self.passing: dict[RankTest, np.ndarray] = {}  # The rows that pass each test that has been tried.

    def run(self, rng: np.random.Generator, max_tests: int) -> list[Draft]:
        """Rules with at most `max_tests` tests in all, the widest first."""
        rules: list[Draft] = []
        max_length = min(MAX_TESTS_PER_RULE, max_tests)
        for cost in COSTS:
            for _ in range(PROPOSALS_PER_ROUND):
                free = self._uncovered(rules)
                grown = self._new_rule(rules, free, rng=rng, max_length=max_length)
                rule = self._polish(grown, free, cost=cost, max_length=max_length)
                if self._worth(rule, free) > 0:
                    rules.append(rule)
            self._trim(rules, max_tests)
            self._revise(rules, cost, max_tests)
        shortened = [self._without_idle_tests(rule) for rule in rules]
        return sorted(shortened, key=lambda rule: -self._worth(rule, self.every_row))

    def _new_rule(self, rules: list[Draft], free: np.ndarray, *, rng: np.random.Generator, max_length: int) -> Draft:
        """Start from nothing, or from part of an earlier rule, and add the tests that raise the precision most.

        It stops once two thirds of the covered rows are positive.
        """
        has_parent = len(rules) > 0 and rng.random() < PARENT_CHANCE
        parent = rules[rng.integers(len(rules))] if has_parent else []
        is_offered = rng.random(len(self.n_bins)) < OFFERED_COLUMN_SHARE
        offered_bins = np.where(is_offered, self.n_bins, 0)
        rule = [test for test in parent if rng.random() < INHERITANCE_CHANCE]
        while len(rule) < max_length:
            rows = self._covered(rule, free)
            n_positive, n_negative = count_rows(rows, self.positive)
            if n_positive > 2 * n_negative or n_positive <= self.price:
                break
            rule.append(self._propose(rows, cost=n_positive / n_negative, n_bins=offered_bins))
        return rule

    def _polish(self, rule: Draft, free: np.ndarray, *, cost: float, max_length: int) -> Draft:
        """Drop, replace or add one test at a time, until a whole turn gains next to nothing."""
        best = rule
        best_worth = self._worth(rule, free, cost)
        slot = 0
        n_idle_slots = 0
        while n_idle_slots <= len(best):
            slot %= len(best) + 1  # The slot past the end is for a new test.
            rest = best[:slot] + best[slot + 1 :]
            options = [rest]
            if len(rest) < max_length:
                test = self._propose(self._covered(rest, free), cost=cost, n_bins=self.n_bins)
                options.append([*rest[:slot], test, *rest[slot:]])
            worth_before = best_worth
            for option in options:
                if option != best and (worth := self._worth(option, free, cost)) > best_worth:
                    best = option
                    best_worth = worth
            has_gained = best_worth > worth_before + self.price / 2
            n_idle_slots = 0 if has_gained else n_idle_slots + 1
            slot += 1
        return best

    def _trim(self, rules: list[Draft], max_tests: int) -> None:
        """Drop the rules that are worth least for their length, until the rest are within the limit."""
        while _n_tests(rules) > max_tests:
            worths_per_test = []
            for k, rule in enumerate(rules):
                free = self._uncovered(rules[:k] + rules[k + 1 :])
                worths_per_test.append(self._worth(rule, free) / max(1, len(rule)))
            del rules[np.argmin(worths_per_test)]

    def _revise(self, rules: list[Draft], cost: float, max_tests: int) -> None:
        """Fit each rule again to the rows that the others leave, and drop one that is worth nothing there."""
        for k in reversed(range(len(rules))):
            rule = rules.pop(k)
            free = self._uncovered(rules)
            max_length = min(MAX_TESTS_PER_RULE, max_tests - _n_tests(rules))
            rule = self._polish(rule, free, cost=cost, max_length=max_length)
            if cost == 1:
                rule = self._sharpen(rule, free)
            if self._worth(rule, free) > 0:
                rules.insert(k, rule)

    def _sharpen(self, rule: Draft, free: np.ndarray) -> Draft:
        """Move each threshold from the edge of a bin to the middle of the best ranks."""
        sharpened = list(rule)
        for slot, test in enumerate(rule):
            if test.kind not in (AT_MOST, ABOVE):
                continue
            rows = members(self._covered(sharpened[:slot] + sharpened[slot + 1 :], free))
            row_worths = np.where(self.is_positive[rows], 1.0, -1.0)
            worths_below = np.bincount(self.ranks[test.column, rows], row_worths, minlength=test.rank + 1).cumsum()
            best_worth = worths_below.max() if test.kind == AT_MOST else worths_below.min()
            best_ranks = np.flatnonzero(worths_below == best_worth)
            sharpened[slot] = test._replace(rank=int(best_ranks[len(best_ranks) // 2]))
        return sharpened

    def _without_idle_tests(self, rule: Draft) -> Draft:
        """The rule less any test that every row passes."""
        return [test for test in rule if (self.passing[test] != self.every_row).any()]

    def _propose(self, rows: np.ndarray, *, cost: float, n_bins: np.ndarray) -> RankTest:
        counts = histograms(self.bins, rows, self.positive)
        column, kind, last_bin, or_blank = best_test(counts, n_bins, self.is_category, cost)
        return RankTest(column=column, kind=kind, rank=last_bin * int(self.ranks_per_bin[column]), or_blank=or_blank)

    def _covered(self, rule: Draft, among: np.ndarray) -> np.ndarray:
        rows = among
        for test in rule:
            if test not in self.passing:
                self.passing[test] = as_bitset(test.passes(self.ranks[test.column]))
            rows = rows & self.passing[test]
        return rows

    def _uncovered(self, rules: list[Draft]) -> np.ndarray:
        rows = self.every_row
        for rule in rules:
            rows = rows ^ self._covered(rule, rows)
        return rows

    def _worth(self, rule: Draft, free: np.ndarray, cost: float = 1.0) -> float:
        n_positive, n_negative = count_rows(self._covered(rule, free), self.positive)
        return n_positive - cost * n_negative - self.price * len(rule)


def _n_tests(rules: list[Draft]) -> int:
    return sum(len(rule) for rule in rules)


def _divide_up(whole: np.ndarray, divisor: np.ndarray | int) -> np.ndarray:
    """Division that rounds up, and keeps the small integer type."""
    return (whole + divisor - 1) // divisor
