import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from millsight.preparation.encoder import Preparation
from tests.samples import mill


def test_it_prepares_as_scikit_learn_does_and_learns_from_its_rows_alone():
    old, new = mill().drop(columns="y"), mill(seed=1).drop(columns="y").replace({"line": {"C": "unseen"}})
    encoder = Preparation().learn(old)
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    text = OneHotEncoder(categories=[list(encoder.levels[-1])], handle_unknown="ignore")
    expected = make_column_transformer((numbers, list(old)[:4]), (text, ["line"])).fit(old).transform(new)
    np.testing.assert_allclose(encoder(new), expected, atol=1e-12)
    assert encoder.input_of_column.tolist() == [0, 1, 2, 3, 4, 4, 4]


def test_the_carpet_papers_preparation():
    table = pd.DataFrame({"x": [*range(19), 1000.0], "mostly blank": [1.0, 2.0] * 4 + [np.nan] * 12, "same": 1.0})
    encoder = Preparation("minmax", max_missing=0.55, cap_outliers=3).learn(table)
    assert encoder.columns == ("x",)
    np.testing.assert_allclose(encoder(table)[[0, 9, 18, 19], 0], [0, 0.5, 1, 1])


def test_a_level_is_the_same_however_its_number_is_stored():
    encoder = Preparation().learn(pd.DataFrame({"press": ["0", "0", "0", "7", "7", "2.5"]}))
    for dtype in (float, np.float32, object):
        presses = pd.DataFrame({"press": np.array([-0.0, 7.0, 2.5], dtype=dtype)})
        assert encoder.codes(presses).ravel().tolist() == [0, 1, 2]
