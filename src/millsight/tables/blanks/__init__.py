"""Numbers that stand for a blank."""
