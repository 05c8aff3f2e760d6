"""Exact interventional Shapley values and interactions of a sum of trees.

A leaf is reached when some players are present, with the explained row's values, and some others are absent, with the
background row's. Its game is therefore a product, and its Shapley weights are beta integrals. Background rows that
have behaved alike so far go down the tree together, as the bits of two words.
"""

import numpy as np
from numba import int64, njit
from scipy.special import beta

from millsight.explain.bits import WORD_BITS, count_ones
from millsight.explain.shapley.game import Attribution, Game
from millsight.forms import Trees
from millsight.forms.traversal import side

# What a path needs of a player. The two roles are also the signs of the player's effect on reaching the leaf.
FREE = 0
PRESENT = 1
ABSENT = -1

BACKGROUND_ROWS_PER_PASS = 2 * WORD_BITS
MAX_PLAYERS_ON_A_PATH = 512


def tree_shapley(form: Trees, game: Game) -> Attribution:
    """Walk each tree once for each explained row and each block of background rows."""
    values = game.zero_values(len(form.intercept))
    pairs = game.zero_pairs(len(form.intercept))
    counts = np.arange(min(game.size, MAX_PLAYERS_ON_A_PATH) + 1)
    integrals = beta(counts[:, None] + 1, counts + 1) / len(game.background)
    rows = np.ascontiguousarray(game.rows, dtype=np.float32)
    background = np.ascontiguousarray(game.background, dtype=np.float32)
    for start in range(0, len(background), BACKGROUND_ROWS_PER_PASS):
        _add(
            rows,
            background[start : start + BACKGROUND_ROWS_PER_PASS],
            roots=form.roots,
            feature=form.feature,
            threshold=form.threshold,
            children=form.children,
            blank_left=form.blank_left,
            value=form.value,
            players=game.players,
            slots=game.slots,
            integrals=integrals,
            values=values,
            pairs=pairs,
        )
    return Attribution(values, pairs + pairs.transpose(0, 2, 1, 3), "tree paths")


@njit(cache=True, nogil=True)
def _background_bits(
    background: np.ndarray, feature: np.ndarray, threshold: np.ndarray, blank_left: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """As pairs of words: all the background rows, and for each node those that go right."""
    everyone = np.zeros(2, dtype=np.int64)
    goes_right = np.zeros((len(feature), 2), dtype=np.int64)
    for r in range(len(background)):
        word, bit = divmod(r, WORD_BITS)
        everyone[word] |= 1 << bit
        for node in range(len(feature)):
            if feature[node] >= 0:
                goes_right[node, word] |= side(background[r, feature[node]], threshold[node], blank_left[node]) << bit
    return everyone, goes_right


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
    """Add one block of background rows' part to `values`, and to one side of the diagonal of `pairs`.

    `integrals[a, b]` is ∫₀¹ t^a (1 − t)^b dt, over the number of all background rows.
    """
    everyone, goes_right = _background_bits(background, feature, threshold, blank_left)
    role = np.zeros(len(slots), dtype=np.int64)
    path = np.empty(len(slots), dtype=np.int64)  # The players that have a role, in the order that they got it.
    # A branch: its node, its background rows' two words, its path's length, and the player and role that it adds.
    pending = [(0, 0, 0, 0, 0, FREE)]
    pending.clear()  # The entry only told numba the list's type.
    for root in roots:
        for i in range(len(rows)):
            pending.append((int64(root), everyone[0], everyone[1], 0, 0, FREE))
            length = 0
            n_present = 0
            while pending:
                node, low, high, branch_length, player, new_role = pending.pop()

                # Go back to where the branch leaves the path, and give its player the new role.
                while length > branch_length:
                    length -= 1
                    n_present -= role[path[length]] == PRESENT
                    role[path[length]] = FREE
                if new_role != FREE:
                    path[length] = player
                    role[player] = new_role
                    length += 1
                    n_present += new_role == PRESENT

                # Follow the explained row. Background rows that go the other way are put off, as one or two branches.
                while feature[node] >= 0 and (low | high):
                    way = side(rows[i, feature[node]], threshold[node], blank_left[node])
                    near = int64(children[node, way])
                    far = int64(children[node, 1 - way])
                    player = players[feature[node]]
                    parting_low = low & (goes_right[node, 0] ^ -way)  # −1 is a word of ones, and inverts the other.
                    parting_high = high & (goes_right[node, 1] ^ -way)
                    if role[player] != PRESENT and (parting_low | parting_high):
                        is_free = role[player] == FREE
                        pending.append((far, parting_low, parting_high, length, player, ABSENT if is_free else FREE))
                        if is_free:
                            pending.append((near, parting_low, parting_high, length, player, PRESENT))
                        low ^= parting_low
                        high ^= parting_high
                    node = near
                if not (low | high):
                    continue

                # Share the leaf's value among the players on its path.
                n_rows = count_ones(low) + count_ones(high)
                n_absent = length - n_present
                present_weight = n_rows * integrals[max(n_present - 1, 0), n_absent]
                absent_weight = -n_rows * integrals[n_present, max(n_absent - 1, 0)]
                for place in range(length):
                    j = path[place]
                    weight = present_weight if role[j] == PRESENT else absent_weight
                    for output in range(value.shape[1]):
                        values[i, j, output] += weight * value[node, output]
                    if slots[j] < 0:
                        continue
                    for earlier in range(place):
                        k = path[earlier]
                        if slots[k] < 0:
                            continue
                        present_in_pair = (role[j] == PRESENT) + (role[k] == PRESENT)
                        integral = integrals[n_present - present_in_pair, n_absent - (2 - present_in_pair)]
                        weight = n_rows * role[j] * role[k] * integral / 2
                        for output in range(value.shape[1]):
                            pairs[i, slots[j], slots[k], output] += weight * value[node, output]
            role[path[:length]] = FREE
