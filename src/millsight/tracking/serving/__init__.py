"""The scoring server and the MLflow UI."""
