import numpy as np
import pandas as pd
import pytest

import millsight
from millsight.errors import UserError

TABLE = pd.DataFrame({"x": [1.0, 2.0], "y": [3.0, 4.0]})


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("table", lambda: millsight.train(np.ones((3, 2)), "y")),
        ("table", lambda: millsight.monitor("line", TABLE.iloc[0])),
        ("model", lambda: millsight.monitor(TABLE, "line")),
        ("model", lambda: millsight.load(3)),
        ("name", lambda: millsight.promote(TABLE)),
        ("overrides", lambda: millsight.check(TABLE, "y", {"model": "linear"})),
        ("overrides", lambda: millsight.predict("line", TABLE, overrides=[3])),
        ("between", lambda: millsight.why("line", between=(1, 2))),
        ("workspace", lambda: millsight.train(TABLE, "y", workspace="line 2")),
        ("on_event", lambda: millsight.Workspace(on_event=[])),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(name, call):
    with pytest.raises(UserError, match=f"^{name} is "):
        call()
