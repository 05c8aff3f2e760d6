"""Each command's flow, from a configuration to a recorded result."""
