"""Launch jobs, and share the cores among them."""
