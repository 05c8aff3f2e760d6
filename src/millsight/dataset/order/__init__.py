"""Which rows belong together, and in what order they were made."""
