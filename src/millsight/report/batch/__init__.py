"""One batch, typed into a form and answered. The operator's page and the app both show it."""
