"""Neural networks, which need the extra `networks`."""

from millsight.extras import require_networks

require_networks()
