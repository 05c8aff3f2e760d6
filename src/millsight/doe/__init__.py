"""The statistics of designed experiments: terms, aliases, least squares, the choice of terms and tests."""
