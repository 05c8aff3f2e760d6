"""For tests of networks, which skip where torch is not installed."""

import pytest

from millsight import models
from millsight.extras import has_networks

REASON = "needs torch, from the extra `networks`"
needs_networks = pytest.mark.skipif(not has_networks(), reason=REASON)


def network(name, *others, **parameters):
    """One case for `parametrize`: the estimator of this name, and any other arguments."""
    estimator = getattr(models, name)(**parameters) if has_networks() else name
    return pytest.param(estimator, *others, marks=needs_networks)
