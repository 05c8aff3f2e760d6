"""The tags that Millsight writes and reads back. Users can edit or delete any of them."""

# On a run.
PARENT_TAG = "mlflow.parentRunId"
COMMIT_TAG = "mlflow.source.git.commit"
DESCRIPTION_TAG = "mlflow.note.content"
KIND_TAG = "millsight.kind"  # "run", "sweep" or "comparison".
GUEST_TAG = "millsight.guest"  # Its parent is the calling program's own run, and no sweep.
PROCESS_TAG = "millsight.process"
COMMAND_TAG = "millsight.command"
ERROR_TAG = "millsight.error"
LABEL_TAG = "millsight.label"
CONTENDER_TAG = "millsight.contender"
ARENA_TAG = "millsight.arena"
OUTCOME_TAG = "millsight.outcome"
CODE_TAG = "millsight.code"
TABLES_TAG = "millsight.tables"
DATA_HASH_TAG = "data_hash"
SIMULATED_TAG = "simulated"
VERDICT_TAG = "verdict"  # Also on its model version.

# On a logged model.
VERSIONS_TAG = "mlflow.modelVersions"

# On a registered model.
TARGET_TAG = "millsight.target"
RANKING_TAG = "millsight.ranking"
HISTORY_PREFIX = "millsight.history."
LOCK_PREFIX = "millsight.lock."
