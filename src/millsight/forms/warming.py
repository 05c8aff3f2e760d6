"""Load what numba needs for any compiled function, so that forks of this process need not each load it."""

import numpy as np

from millsight.forms.traversal import lay_out


def load_numba() -> None:
    """numba loads most of itself at the first call of a compiled function. This is one of the least."""
    no_nodes = np.zeros(0, dtype=np.int32)
    lay_out(no_nodes, no_nodes, no_nodes.reshape(0, 2))
