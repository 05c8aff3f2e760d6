"""What a fitted model computes, as plain arrays."""
