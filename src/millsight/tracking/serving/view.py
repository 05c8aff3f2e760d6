"""The saved view of the MLflow UI that lists an experiment's runs with their scores."""

import json

from millsight.tracking.tags import VERDICT_TAG

VIEW_KEY = "scores"
VIEW_TAG = f"mlflow.sharedViewState.{VIEW_KEY}"
RUN_NAME = "attributes.`Run Name`"
COLUMN_PIXELS = {  # The UI leaves out those that no run has.
    RUN_NAME: 350,
    "metrics.`cv_rmse`": 100,
    "metrics.`cv_r2`": 90,
    "metrics.`cv_brier`": 100,
    "metrics.`cv_roc_auc`": 120,
    f"tags.`{VERDICT_TAG}`": 200,
    "attributes.`Models`": 200,
    "attributes.`Dataset`": 220,
}


def scores_view() -> str:
    """The value of `VIEW_TAG`."""
    state = {
        "orderByKey": "attributes.`created`",  # Under its other name, start_time, each sweep folds into one row.
        "orderByAsc": False,
        "selectedColumns": [column for column in COLUMN_PIXELS if column != RUN_NAME],
        "columnOrder": list(COLUMN_PIXELS),
        "columnWidths": COLUMN_PIXELS,
    }
    return json.dumps({"name": "Scores", "createdAt": 0, "state": json.dumps(state)})
