"""Load what numba needs for any compiled function, while there is time or before this process is forked."""

from contextlib import suppress

import numpy as np


def load_numba() -> None:
    """numba loads most of itself at the first call of a compiled function. This is one of the least."""
    with suppress(RuntimeError):  # It has no folder for its cache. The model in hand may not need it.
        from millsight.forms.traversal import lay_out

        no_nodes = np.zeros(0, dtype=np.int32)
        lay_out(no_nodes, no_nodes, no_nodes.reshape(0, 2))
