"""Everything that a run computes from its validated recipe."""
