"""The form of a tree, a forest or a boosted ensemble."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from millsight.forms.base import Form

LEAF = -1  # A leaf's entry in `Trees.feature`.


@dataclass(frozen=True, eq=False, kw_only=True)
class Trees(Form, tag="trees"):
    """A sum of trees. A row goes left where its value, rounded to float32, is at most the threshold."""

    roots: np.ndarray  # (trees,)
    feature: np.ndarray  # (nodes,): the column that is tested, or `LEAF`.
    threshold: np.ndarray  # (nodes,)
    children: np.ndarray  # (nodes, 2): left and right.
    blank_left: np.ndarray  # (nodes,): whether a blank goes left.
    value: np.ndarray  # (nodes, outputs)
    intercept: np.ndarray  # (outputs,)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Scores of shape (rows, outputs). Only this loads numba."""
        from millsight.forms.traversal import sum_leaves

        depths, links = self._layout
        totals = sum_leaves(
            np.ascontiguousarray(X, dtype=np.float32),
            roots=self.roots,
            depths=depths,
            links=links,
            threshold=self.threshold,
            blank_left=self.blank_left,
            value=self.value,
        )
        return totals + self.intercept

    @cached_property
    def _layout(self) -> tuple[np.ndarray, np.ndarray]:
        from millsight.forms.traversal import lay_out

        return lay_out(self.roots, self.feature, self.children)


class Tree(NamedTuple):
    """One tree as another library holds it: the arrays of `Trees`, with negative children at a leaf."""

    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    blank_left: np.ndarray
    value: np.ndarray


def join_trees(trees: Sequence[Tree]) -> Trees:
    """The sum of these trees, with no intercept."""
    sizes = [len(tree.feature) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    nodes = Tree(*(np.concatenate(arrays) for arrays in zip(*trees, strict=True)))
    is_leaf = nodes.children[:, 0] < 0
    root_of_node = np.repeat(roots, sizes)
    return Trees(
        roots=roots.astype(np.int32),
        feature=np.where(is_leaf, LEAF, nodes.feature).astype(np.int32),
        threshold=nodes.threshold.astype(float),
        children=(nodes.children + root_of_node[:, None]).astype(np.int32),
        blank_left=nodes.blank_left.astype(bool),
        value=np.where(is_leaf[:, None], nodes.value, 0.0),
        intercept=np.zeros(nodes.value.shape[1]),
    )
