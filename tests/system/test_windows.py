"""Windows' own Python and wheels, under Wine. `.ci/wine FOLDER` installs them, and MILLSIGHT_WINE names the folder."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from millsight.shell import quote_for_windows
from tests.samples import QUICK, mill
from tests.system.first_model import train_in_the_app
from tests.system.processes import ROOT, running
from tests.test_shell import ECHO, LIVE_NAMES, NAMES

pytestmark = [pytest.mark.system, pytest.mark.wine]
FOLDER = Path(os.environ.get("MILLSIGHT_WINE", "absent")).absolute()
CHECKOUT = FOLDER / "my tools"
PYTHON = CHECKOUT / ".venv" / "Scripts" / "python.exe"
SECONDS = 600
# Wine would quote a command line again, so it reaches cmd.exe through Windows' Python.
TYPE_IN_CMD = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1], shell=True))"


@pytest.fixture
def wine():
    """Whatever a test leaves running in this Wine prefix is ended."""
    if not (shutil.which("wine") and PYTHON.exists()):
        pytest.skip("needs Wine, and MILLSIGHT_WINE naming a folder that .ci/wine made")
    yield
    subprocess.run(["wineserver", "--kill"], env=os.environ | {"WINEPREFIX": str(FOLDER / "prefix")})


def python(program, *words, code=0):
    command = [FOLDER / "wine", PYTHON, "-c", program, *words]
    done = subprocess.run(command, input="", capture_output=True, encoding="utf-8", timeout=SECONDS)
    assert done.returncode == code, done.stdout[-2000:] + done.stderr[-4000:]
    return done


def typed(line, code=0):
    """Run a line as it would be typed in cmd.exe."""
    return python(TYPE_IN_CMD, line, code=code)


def test_the_engineers_walk_runs(wine):
    page = (ROOT / "docs" / "guides" / "first-model.md").read_text(encoding="utf-8")
    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines():
        assert "Traceback" not in typed(line).stderr
    predictions = pd.read_excel("predictions.xlsx", engine="calamine")
    assert (predictions.prediction - predictions.strength).std() < 0.7 * predictions.strength.std()
    assert Path("advice.xlsx").is_file() and Path("trial.xlsx").is_file()


def test_a_sweep_runs_in_parallel_and_its_next_command_can_be_pasted(wine):
    mill().rename(columns={"y": "强力 (cN/tex)"}).to_csv("my mill.csv", index=False)
    sweep = 'millsight train -m "my mill.csv" --target "强力 (cN/tex)" --name "强力 R&D" model=linear,xgboost'
    printed = typed(f"{sweep} optimizer=none rules=none validation.outer_folds=3 hydra/launcher=joblib").stdout
    following = printed.splitlines()[-1].removeprefix("Next: ")
    assert re.fullmatch(r'millsight promote "强力 R&D/[12]"', following)
    assert 'Next: millsight predict "强力 R&D" FILE' in typed(following).stdout


# As some programs leave the registry, from which Python takes the types of files.
WITH_A_HOME_AND_A_WRONG_TYPE = r"""
import os, subprocess, sys, winreg
winreg.SetValueEx(winreg.CreateKey(winreg.HKEY_CLASSES_ROOT, ".js"), "Content Type", 0, winreg.REG_SZ, "text/plain")
home = os.environ | {"USERPROFILE": os.path.abspath("Ann & Bo")}
subprocess.call(f'"{sys.prefix}/../start-app.cmd" --port 0 --no-browser', shell=True, env=home)
"""


def test_a_double_click_starts_the_app_in_the_users_folder_and_it_trains(wine, page):
    Path("Ann & Bo").mkdir()
    with running(
        "sh", "-c", 'true | "$@" 2>&1 | cat', "sh", FOLDER / "wine", PYTHON, "-c", WITH_A_HOME_AND_A_WRONG_TYPE
    ):
        train_in_the_app(page)
    assert Path("Ann & Bo", "Millsight work", "mlruns", "mlflow.db").is_file()


ON_A_MAPPED_DRIVE = r"""
import os, pathlib, sys
from millsight.cli.main import main

here, follow = os.getcwd(), pathlib.Path.resolve
def resolve(path, strict=False):  # As Windows answers for a mapped drive, which Wine lacks.
    return pathlib.Path(str(follow(path, strict)).replace(here, r"\\server\share"))
pathlib.Path.resolve = resolve

import millsight
millsight.train(overrides=sys.argv[1:])
assert main(["promote", "yarn-strength"]) == 0 and os.path.exists("mlruns/mlflow.db")
from millsight.tracking.address import Address
from millsight.tracking.store import open_store
try:
    open_store(Address(tracking="sqlite://///server/share/mlflow.db", registry=""), create=True)
except millsight.errors.StoreError as error:
    print(error)
"""


def test_a_store_works_on_a_mapped_drive_and_a_bare_share_is_refused(wine):
    assert "map the network folder to a drive" in python(ON_A_MAPPED_DRIVE, *QUICK, "rules=none").stdout


WITH_A_WORKBOOK_OPEN = """
import sys, win32file
from millsight.cli.main import main
access, sharing = win32file.GENERIC_WRITE, win32file.FILE_SHARE_READ
held = win32file.CreateFile("out.xlsx", access, sharing, None, win32file.OPEN_EXISTING, 0, None)
sys.exit(main(["predict", "absent", "in.csv", "-o", "out.xlsx"]))
"""


def test_an_output_that_is_open_in_excel_is_refused_before_any_work(wine):
    """Excel holds its file for writing, and lets others read."""
    mill().to_csv("in.csv", index=False)
    Path("out.xlsx").write_bytes(b"earlier")
    assert "out.xlsx is open in Excel" in python(WITH_A_WORKBOOK_OPEN, code=2).stderr
    assert Path("out.xlsx").read_bytes() == b"earlier"


IN_A_DEEP_FOLDER = r"""
import sysconfig, winreg
from millsight import extras
key = winreg.CreateKey(winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\FileSystem")
for characters, is_on in ((60, 0), (70, 1), (70, 0)):
    winreg.SetValueEx(key, "LongPathsEnabled", 0, winreg.REG_DWORD, is_on)
    sysconfig.get_path = lambda name: "C" * characters + r"\.venv\Lib\site-packages"
    try:
        extras.require_networks()
    except extras.MissingExtra as error:
        print(error)
"""


def test_a_folder_too_deep_for_torch_is_told_with_the_command(wine):
    messages = python(IN_A_DEEP_FOLDER).stdout.splitlines()
    assert ["long paths" in message for message in messages] == [False, False, True]
    command = r'my tools, run: .venv\Scripts\python.exe -m pip install -c constraints.txt ".[networks]"'
    assert all(message.endswith(command) for message in messages)


def test_the_plain_install_fits_a_folder_of_120_characters(wine):
    files = [path.relative_to(CHECKOUT) for path in (CHECKOUT / ".venv").rglob("*") if path.suffix != ".pyc"]
    assert 120 + 1 + max(len(str(path)) for path in files) < 260


WITH_A_CLOSED_PIPE = """
import os, subprocess
reading, writing = os.pipe()
os.close(reading)
print(subprocess.call(["millsight", "--help"], stdout=writing))
"""


def test_a_reader_that_closes_the_pipe_gets_no_traceback(wine):
    done = python(WITH_A_CLOSED_PIPE)
    assert (done.stdout.strip(), done.stderr) == ("141", "")


def test_cmd_passes_on_quoted_names_and_runs_none(wine):
    names = [*NAMES, "", "a folder\\", 'a\\"b']
    line = " ".join(map(quote_for_windows, ["python", "-c", ECHO, *names, *LIVE_NAMES]))
    received = json.loads(typed(line).stdout)
    assert received[: len(names)] == names
    assert [re.sub(r"`|\$\(\)", "", name) for name in received[len(names) :]] == [
        name.replace("`", "").replace("\n", "n") for name in LIVE_NAMES
    ]


def test_powershell_passes_on_quoted_names():
    """PowerShell reads a line alike on every system, so this one needs no Wine."""
    if not shutil.which("pwsh"):
        pytest.skip("needs PowerShell's pwsh")
    names = [*NAMES, *LIVE_NAMES, ""]
    line = " ".join(["&", *map(quote_for_windows, [sys.executable, "-c", ECHO, *names])])
    offline = os.environ | {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    assert json.loads(subprocess.check_output(["pwsh", "-NoProfile", "-Command", line], env=offline)) == names
