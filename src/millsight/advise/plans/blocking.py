"""Share a plan's runs among blocks, so that the blocks' differences hide as little as they can."""

import numpy as np

from millsight.doe.layout import Layout
from millsight.doe.least_squares import Span

MAIN_EFFECT_WEIGHT = 10.0  # Against a second-order term.
STARTS = 8
CONFOUNDING_TRIALS = 400
MIN_GAIN = 1e-9


def assign_blocks(layout: Layout, n_blocks: int, rng: np.random.Generator) -> np.ndarray:
    """Each run's block, from 0. The blocks are of one size, and each has about the plan's own mean of every term."""
    span = Span(np.ones((len(layout.matrix), 1)))
    weights = [0.0]
    for term in layout.up_to(2):
        for column in layout.values(term).T:
            if span.add(column[:, None]):
                weights.append(MAIN_EFFECT_WEIGHT if term.degree == 1 else 1.0)
    scaled = span.directions * weights
    likeness = scaled @ scaled.T

    def imbalance(blocks: np.ndarray) -> float:
        return round(float(likeness[blocks[:, None] == blocks].sum()), 6)

    dealt = np.arange(len(scaled)) % n_blocks
    starts = [rng.permutation(dealt) for _ in range(STARTS)]
    if confounded := _by_interactions(layout, n_blocks, rng):
        starts.insert(0, min(confounded, key=imbalance))
    return min((_swapped(likeness, start) for start in starts), key=imbalance)


def _by_interactions(layout: Layout, n_blocks: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The textbook's way with two levels: split by the signs of some products of factors."""
    if n_blocks.bit_count() != 1 or any(factor.n_levels != 2 for factor in layout.factors):
        return []
    is_high = np.hstack([layout.values(term) for term in layout.terms if term.degree == 1]) > 0
    n_splits = n_blocks.bit_length() - 1
    words = rng.integers(2, size=(CONFOUNDING_TRIALS, is_high.shape[1], n_splits))
    words = words[np.argsort(-words.sum(axis=(1, 2)), kind="stable")]  # Of equals, the highest interactions.
    splits = (is_high @ words % 2) @ 2 ** np.arange(n_splits)
    return [blocks for blocks in splits if not np.ptp(np.bincount(blocks, minlength=n_blocks))]


def _swapped(likeness: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Swap the best pair of runs between blocks, for as long as that helps."""
    blocks = start.copy()
    distances = likeness.diagonal()[:, None] + likeness.diagonal() - 2 * likeness
    while True:
        with_block_of = (likeness @ np.eye(blocks.max() + 1)[blocks])[:, blocks]  # Run i with the block of run j.
        moved = with_block_of - with_block_of.diagonal()[:, None]
        changes = np.where(blocks[:, None] == blocks, 0, moved + moved.T + distances)
        first, second = np.unravel_index(changes.argmin(), changes.shape)
        if changes[first, second] > -MIN_GAIN:
            return blocks
        blocks[[first, second]] = blocks[[second, first]]
