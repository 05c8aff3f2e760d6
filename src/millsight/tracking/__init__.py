"""The store, runs, the registry and the saved-model format."""
