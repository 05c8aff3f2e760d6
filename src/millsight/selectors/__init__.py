"""Input selectors."""
