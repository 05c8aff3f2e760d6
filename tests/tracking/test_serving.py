import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow import pyfunc
from mlflow.pyfunc import scoring_server

import millsight
from millsight.tracking import servers
from millsight.tracking.registry import model_folder
from tests.tables import QUICK, mill


@pytest.mark.usefixtures("store", "no_figures")
def test_a_csv_request_keeps_categories_as_typed(cli, monkeypatch):
    table = mill().replace({"line": {"A": "007", "B": "None", "C": "7"}})
    table.loc[3, "line"] = None
    millsight.train(table, "y", QUICK, category=["line"])
    table.to_csv("new.csv", index=False)
    assert cli("predict", "y/1", "new.csv", "-o", "out.csv")[0] == 0
    folder, answers = model_folder("y/1"), []
    model = pyfunc.load_model(str(folder))

    def ask(*_):
        text = Path("new.csv").read_text()
        response = scoring_server.invocations(text, "text/csv", model, model.metadata.get_input_schema())
        answers.extend(row["prediction"] for row in json.loads(response.response)["predictions"])

    monkeypatch.setattr(servers, "_run", ask)
    monkeypatch.setattr(scoring_server, "parse_csv_input", scoring_server.parse_csv_input)  # To be restored.
    servers.serve_model(folder, "127.0.0.1", 0)
    np.testing.assert_allclose(answers, pd.read_csv("out.csv").prediction)
