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

# The weights of a leaf: for a pair of which none, one or both are present, and then for one absent or present player.
N_WEIGHTS = 5
OF_ABSENT = 3
OF_PRESENT = 4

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

    `integrals[a, b]` is ∫₀¹ t^a (1 − t)^b dt, over the number of all background rows. Leaves are summed
    at the end of their path, and a player is credited with all those below it as the walk goes back past it.
    """
    everyone, goes_right = _background_bits(background, feature, threshold, blank_left)
    role = np.zeros(len(slots), dtype=np.int64)
    path = np.empty(len(slots), dtype=np.int64)  # The players that have a role, in the order that they got it.
    below = np.zeros((len(slots) + 1, value.shape[1], N_WEIGHTS))  # By the path's length: weighted sums of leaves.
    # A branch: its node, its background rows' two words, its path's length, and the player and role that it adds.
    pending = [(0, 0, 0, 0, 0, FREE)]
    pending.clear()  # The entry only told numba the list's type.
    for root in roots:
        for i in range(len(rows)):
            pending.append((0, 0, 0, 0, 0, FREE))  # With no rows, it only takes the walk back to the start.
            pending.append((int64(root), everyone[0], everyone[1], 0, 0, FREE))
            length = 0
            n_present = 0
            while pending:
                node, low, high, branch_length, player, new_role = pending.pop()

                # Go back to where the branch leaves the path, and give its player the new role.
                while length > branch_length:
                    length -= 1
                    j = path[length]
                    is_present = int64(role[j] == PRESENT)
                    for output in range(value.shape[1]):
                        values[i, j, output] += below[length + 1, output, OF_ABSENT + is_present]
                        if slots[j] >= 0:
                            for earlier in range(length):
                                k = path[earlier]
                                if slots[k] >= 0:
                                    kind = is_present + (role[k] == PRESENT)
                                    pairs[i, slots[j], slots[k], output] += below[length + 1, output, kind]
                        for kind in range(N_WEIGHTS):
                            below[length, output, kind] += below[length + 1, output, kind]
                            below[length + 1, output, kind] = 0
                    n_present -= is_present
                    role[j] = FREE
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

                # A weight for more present or absent players than the path has is never used.
                n_rows = count_ones(low) + count_ones(high)
                n_absent = length - n_present
                present_1, present_2 = max(n_present - 1, 0), max(n_present - 2, 0)
                absent_1, absent_2 = max(n_absent - 1, 0), max(n_absent - 2, 0)
                for output in range(value.shape[1]):
                    worth = n_rows * value[node, output]
                    below[length, output, 0] += worth * integrals[n_present, absent_2] / 2
                    below[length, output, 1] -= worth * integrals[present_1, absent_1] / 2
                    below[length, output, 2] += worth * integrals[present_2, n_absent] / 2
                    below[length, output, OF_ABSENT] -= worth * integrals[n_present, absent_1]
                    below[length, output, OF_PRESENT] += worth * integrals[present_1, n_absent]
