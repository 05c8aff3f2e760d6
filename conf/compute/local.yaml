backend: local
workers: null  # One for each core.
max_hours: 3   # A run that is expected to take longer is refused.
