import re

import numpy as np
import pandas as pd
import pytest

from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine
from millsight.errors import UserError
from millsight.tables.reading import read_csv_bytes


def test_findings_offer_real_columns_as_data_and_name_no_setting():
    rng = np.random.default_rng(0)
    y = rng.normal(50, 2, 40).round(2)
    table = pd.DataFrame({"lot no": np.arange(40) // 4, "speed": rng.normal(size=40), "copy": 2 * y, "y": y})
    source = read_csv_bytes(b"Weekly report\n" + table.to_csv(sep=";", decimal=",", index=False).encode())
    findings = {finding.kind: finding for finding in examine(source.table, Roles("y"), source.findings).findings}
    assert [(remedy.setting, remedy.value) for remedy in findings["leak"].remedies] == [
        ("data.outcomes", ("copy",)),
        ("data.inputs", ("copy",)),
    ]
    assert findings["lot"].action == 'To use one as an input: --category "lot no" or --input "lot no".'
    assert {"header", "decimal", "group", "strongest"} <= findings.keys()
    for finding in findings.values():
        assert not re.search(r"--\w|data\.\w", finding.message + " " + finding.advice)


@pytest.mark.parametrize(("value", "shown"), [(11.21, "11.21"), (3.0, "3"), ("ok", "'ok'")])
def test_a_constant_target_is_shown_as_it_was_typed(value, shown):
    with pytest.raises(UserError, match=f"always {shown}, so"):
        examine(pd.DataFrame({"speed": np.arange(12.0), "y": value}), Roles("y"))
