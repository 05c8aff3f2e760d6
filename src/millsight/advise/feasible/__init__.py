"""The one description of the settings that a plant can run. It knows nothing of cost, and needs no model."""
