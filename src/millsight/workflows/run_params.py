"""Which of a run's params tell it from other runs."""

PARTS = ("model", "selector", "optimizer")
# Params and settings that tell no run from another: they say where it ran, or follow from the others.
UNNAMED_KEYS = (
    "data",
    "target",
    "validation",
    "seed",
    "n_trials",
    "variant",
    "data.file",
    "data.target",
    "data.name",
    "spec",
    "data.spec",
)
UNNAMED_GROUPS = ("tuned", "compute", "experiment_name", "hydra")


def is_setting(key: str) -> bool:
    """Whether a run's name should show this param where runs differ in it."""
    return key not in UNNAMED_KEYS and key.partition(".")[0] not in UNNAMED_GROUPS
