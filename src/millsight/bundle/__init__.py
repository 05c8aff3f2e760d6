"""The model that is saved and served."""
