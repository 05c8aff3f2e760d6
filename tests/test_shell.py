import json
import subprocess
import sys

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from millsight import shell
from millsight.findings import Remedy

# Both of Windows' shells can be given these in one spelling. tests/system/test_windows.py types them there.
NAMES = [
    "top coat",
    "强力",
    "R&D cost ($)",
    "Bob's",
    'pipe 2" & echo x',
    "C% + Si%",
    "a,b",
    "a;b|c>d^e",
    "-a.b",
    "#1 @x",
]
NAMES += ["-a.b", "#1 @x", "(cN/tex)", "*", "{a}", "~", "50%", "wet!"]
LIVE_NAMES = ["$price", "$(echo x)", "${x}", "`echo x`", "%PATH%", "%CD:~-1% & echo x", "a”; echo “x", "a\necho x"]
ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"


def arguments_after_sh(typed):
    command = f"{shell.join([sys.executable, '-c', ECHO])} {typed}"
    return json.loads(subprocess.run(["sh", "-c", command], capture_output=True, check=True).stdout)


def test_sh_passes_on_every_name_as_it_is():
    names = [*NAMES, *LIVE_NAMES, "", "folder\\"]
    assert arguments_after_sh(shell.join(names)) == names


def test_a_remedy_keeps_a_columns_name_as_text():
    assert arguments_after_sh(Remedy("", "data.ignore", ("$(echo x)", "-5 °C")).as_typed()) == [
        "--ignore",
        "$(echo x)",
        "--ignore=-5 °C",
    ]


def test_a_remedy_gives_hydra_any_names():
    names = (*NAMES, *LIVE_NAMES, "a\\'b\\", "\\${x}")
    (override,) = arguments_after_sh(Remedy("", "data.assembly.blocks", names).as_typed())
    parsed = OverridesParser.create().parse_override(override).value()
    assert tuple(OmegaConf.create(parsed)) == names


@pytest.mark.parametrize(("name", "typed"), [("top coat", '"top coat"'), ("a,b", '"a,b"'), ("D:\\a.csv", "D:\\a.csv")])
def test_windows_gets_no_single_quotes(monkeypatch, name, typed):
    monkeypatch.setattr(sys, "platform", "win32")
    assert Remedy("", "millsight promote", name).as_typed() == f"`millsight promote {typed}`"
