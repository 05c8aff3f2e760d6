"""Interrupt a first `train` at many points, each in a folder of its own, and repeat it there.

Run as `python -m tests.system.first_train POINTS SHARE SHARES`. It forks, so that the libraries are loaded only once.
A step is an SQL statement or a change to a file in the folder. It prints a line of JSON for each point.
"""

import gc
import json
import os
import signal
import sqlite3
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

from sqlalchemy import event
from sqlalchemy.engine import Engine

import millsight.report.figures.for_run
from millsight.cli.main import main
from tests.samples import QUICK, mill

COMMAND = ["train", "mill.csv", "--target", "y", *QUICK]
FILE_EVENTS = ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir", "sqlite3.connect")


def in_a_child(folder, stop_at=None, how=None):
    """The exit code of `train`, which gets the signal `how` at the step `stop_at`. It lists its steps in a file."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    mill(30).to_csv("mill.csv", index=False)
    log = os.open("train.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    for stream in (1, 2):
        os.dup2(log, stream)
    steps = []

    def step(what):
        steps.append(what)
        if len(steps) == stop_at:
            os.kill(os.getpid(), how)

    def audit(name, arguments):
        if name in FILE_EVENTS and "mlruns" in str(arguments[0]):
            step("draft" if ".draft" in str(arguments[0]) else "store")

    def statement(connection, cursor, text, *_):
        if not text.lstrip().startswith(("SELECT", "PRAGMA")):
            step("schema" if ".draft" in str(connection.engine.url) else "store")

    class Stepping(sqlite3.Connection):
        def executescript(self, script):
            text = ""
            for line in script.splitlines(keepends=True):
                text += line
                if sqlite3.complete_statement(text):
                    self.execute(text)
                    step("schema")
                    text = ""

    sqlite3.connect = partial(sqlite3.connect, factory=Stepping)
    sys.addaudithook(audit)
    event.listen(Engine, "after_cursor_execute", statement)
    try:
        code = main(COMMAND)
        Path("steps.json").write_text(json.dumps(steps))
    except BaseException:
        sys.excepthook(*sys.exc_info())
        code = 99
    os._exit(code)


def evenly(numbers, count):
    return [numbers[len(numbers) * place // count] for place in range(count)]


def state(folder):
    database = folder / "mlruns" / "mlflow.db"
    if not database.exists():
        return None
    with closing(sqlite3.connect(database)) as connection:
        return {
            "integrity": connection.execute("PRAGMA integrity_check").fetchone()[0],
            "revision": connection.execute("SELECT version_num FROM alembic_version").fetchone()[0],
            "statuses": sorted(status for (status,) in connection.execute("SELECT status FROM runs")),
            "versions": connection.execute("SELECT count(*) FROM model_versions").fetchone()[0],
        }


def sweep(points, share, shares):
    millsight.report.figures.for_run.run_figures = lambda analysis: {}
    home = Path.cwd()
    (home / "warm").mkdir()
    os.chdir(home / "warm")
    mill(30).to_csv("mill.csv", index=False)
    assert main([*COMMAND, "--json"]) == 0
    gc.freeze()  # Or each child would copy all the memory that its collector walks.
    assert in_a_child(home / "unbroken") == 0
    steps = json.loads((home / "unbroken" / "steps.json").read_text())
    in_schema = [number for number, what in enumerate(steps, 1) if what == "schema"]
    others = [number for number, what in enumerate(steps, 1) if what != "schema"]
    stops = sorted(evenly(in_schema, points // 5) + evenly(others, points - points // 5))
    for place, stop_at in list(enumerate(stops))[share::shares]:
        folder = home / str(place)
        how = (signal.SIGINT, signal.SIGKILL)[place // shares % 2]
        found = {"stopped": in_a_child(folder, stop_at, how), "between": state(folder)}
        found |= {"repeated": in_a_child(folder), "after": state(folder)}
        found |= {"drafts": len(list(folder.glob("mlruns/.draft*"))), "log": (folder / "train.log").read_text()}
        print("point", json.dumps(found), flush=True)


if __name__ == "__main__":
    sweep(*map(int, sys.argv[1:]))
