"""Exact interventional Shapley values and interactions of a sum of trees.

A leaf is reached when some players take the explained row's values (`a` of them) and others the background row's
(`b` of them), so its game is a product and its Shapley weights are Beta integrals. Background rows that have behaved
alike so far travel down the tree together, as the bits of two words.
"""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from scipy.special import beta

from millsight.explain.shapley.game import Attribution, Game
from millsight.forms.base import Trees
from millsight.forms.traversal import side

FREE, PRESENT, ABSENT = 0, 1, -1


def tree_shapley(form: Trees, game: Game) -> Attribution:
    values, pairs = game.zeros(len(form.intercept))
    counts = np.arange(min(game.size, 512) + 1)
    integrals = beta(counts[:, None] + 1, counts + 1) / len(game.background)
    rows, background = (np.ascontiguousarray(X, dtype=np.float32) for X in (game.rows, game.background))
    for start in range(0, len(background), 128):
        _add(rows, background[start : start + 128], *form.nodes, game.players, game.slots, integrals, values, pairs)
    return Attribution(values, pairs + pairs.transpose(0, 2, 1, 3), "tree paths")


@intrinsic
def _ones(context: object, word: object) -> tuple[object, object]:
    """The number of bits that are set."""
    return types.int64(types.int64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@njit(cache=True, nogil=True)
def _add(
    rows: np.ndarray,
    background: np.ndarray,
    roots: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    children: np.ndarray,
    blank_left: np.ndarray,
    value: np.ndarray,
    players: np.ndarray,
    slots: np.ndarray,
    integrals: np.ndarray,
    values: np.ndarray,
    pairs: np.ndarray,
) -> None:
    everyone = np.zeros(2, dtype=np.int64)
    right = np.zeros((len(feature), 2), dtype=np.int64)  # The background rows that go right at each node.
    for r in range(len(background)):
        everyone[r >> 6] |= 1 << (r & 63)
        for node in range(len(feature)):
            if feature[node] >= 0:
                right[node, r >> 6] |= side(background[r, feature[node]], threshold[node], blank_left[node]) << (r & 63)
    role = np.zeros(len(slots), dtype=np.int64)
    path = np.empty(len(slots), dtype=np.int64)  # The players that have a role, in the order they got it.
    # A branch put off: its node, its background rows, the length of its path, and the player and role that it adds.
    stack: list[Any] = [(0, 0, 0, 0, 0, 0)][:0]
    for root in roots:
        for i in range(len(rows)):
            stack.append((np.int64(root), everyone[0], everyone[1], 0, 0, FREE))
            depth = a = 0
            while stack:
                node, low, high, length, player, new = stack.pop()
                while depth > length:
                    depth -= 1
                    a -= role[path[depth]] == PRESENT
                    role[path[depth]] = FREE
                if new != FREE:
                    path[depth], role[player] = player, new
                    depth += 1
                    a += new == PRESENT
                while feature[node] >= 0 and (low | high):
                    own = side(rows[i, feature[node]], threshold[node], blank_left[node])
                    near, far, player = (
                        np.int64(children[node, own]),
                        np.int64(children[node, 1 - own]),
                        players[feature[node]],
                    )
                    other_low, other_high = low & (right[node, 0] ^ -own), high & (right[node, 1] ^ -own)
                    if role[player] != PRESENT and (other_low | other_high):
                        free = role[player] == FREE
                        stack.append((far, other_low, other_high, depth, player, ABSENT if free else FREE))
                        if free:
                            stack.append((near, other_low, other_high, depth, player, PRESENT))
                        low, high = low ^ other_low, high ^ other_high
                    node = near  # type: ignore[assignment]
                if not (low | high):
                    continue
                count, b = _ones(low) + _ones(high), depth - a
                gain, loss = count * integrals[max(a - 1, 0), b], -count * integrals[a, max(b - 1, 0)]
                for m in range(depth):
                    j = path[m]
                    for k in range(value.shape[1]):
                        values[i, j, k] += (gain if role[j] == PRESENT else loss) * value[node, k]
                    for l in path[: m if slots[j] >= 0 else 0]:
                        if slots[l] >= 0:
                            both = (role[j] == PRESENT) + (role[l] == PRESENT)
                            weight = count * role[j] * role[l] * integrals[a - both, b - 2 + both] / 2
                            for k in range(value.shape[1]):
                                pairs[i, slots[j], slots[l], k] += weight * value[node, k]
            role[path[:depth]] = FREE
