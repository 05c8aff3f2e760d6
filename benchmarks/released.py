"""Score the default model on the splits in a file. `accuracy` runs this with release 0.1.0 on the path."""

import pickle
import sys
import time
from pathlib import Path

from sklearn.utils.validation import has_fit_parameter


def fit_and_predict(model, X, y, groups, new):
    """The predictions or probabilities for the new rows, and the processor seconds that the fit took."""
    start = time.process_time()
    model.fit(X, y, **({"groups": groups} if has_fit_parameter(model, "groups") else {}))
    seconds = time.process_time() - start
    return (model.predict_proba if hasattr(model, "predict_proba") else model.predict)(new), seconds


if __name__ == "__main__":
    from millsight.models import AutoClassifier, AutoRegressor

    file = Path(sys.argv[1])
    answers = []
    for is_classification, *split in pickle.loads(file.read_bytes()):
        answers.append(fit_and_predict(AutoClassifier() if is_classification else AutoRegressor(), *split))
    file.write_bytes(pickle.dumps(answers))
