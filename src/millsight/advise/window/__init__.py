"""The operating window: a setpoint, and the widest ranges of the controls within which batches pass."""
