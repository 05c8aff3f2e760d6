"""The tags that Millsight writes and reads back. Users can edit or delete any of them."""

MAX_TAG_CHARACTERS = 5000  # MLflow's limit.

# On a run.
PARENT_TAG = "mlflow.parentRunId"
COMMIT_TAG = "mlflow.source.git.commit"
DESCRIPTION_TAG = "mlflow.note.content"
KIND_TAG = "millsight.kind"  # "run", "sweep", "outcomes", "comparison", "advice", "history" or "check".
GUEST_TAG = "millsight.guest"  # Its parent is no sweep: the calling program's own run, or that of several targets.
PROCESS_TAG = "millsight.process"
COMMAND_TAG = "millsight.command"
ERROR_TAG = "millsight.error"
LABEL_TAG = "millsight.label"
CONFIG_KEY_TAG = "millsight.contender"  # Shared by runs that differ only in their seed.
COMPARABLE_KEY_TAG = "millsight.arena"  # Shared by runs with the same rows, target and kind of validation.
CODE_TAG = "millsight.code"
WATCHED_TAG = "millsight.watched"  # On a monitoring history: the version that it is of.
REVISION_TAG = "millsight.revision"  # And how many times it has been written.
TABLES_TAG = "millsight.tables"
DATA_HASH_TAG = "data_hash"
SIMULATED_TAG = "simulated"
VERDICT_TAG = "verdict"  # Also on its model version.

# Comparisons need these, so a run keeps a copy among its files.
TAGS_FILE = "tags.json"
BACKED_UP_TAGS = {COMPARABLE_KEY_TAG, CONFIG_KEY_TAG, DATA_HASH_TAG, LABEL_TAG, SIMULATED_TAG, TABLES_TAG}

# On a logged model.
VERSIONS_TAG = "mlflow.modelVersions"

# On a registered model.
TARGET_TAG = "millsight.target"
RANKING_TAG = "millsight.ranking"
HISTORY_PREFIX = "millsight.history."
LOCK_PREFIX = "millsight.lock."
