"""Who started a run or holds a lock, and whether that process still lives."""

import getpass
import os
import re
import socket
import time

import psutil

ABANDONED_AFTER_SECONDS = 7 * 24 * 3600  # For a run whose process is on another machine.
START_TOLERANCE_SECONDS = 2
OWNER = re.compile(r"(?P<host>\S+) (?P<pid>\d{1,9}) (?P<started>-?\d+)")


def this_process() -> str:
    """Its machine, its identifier and its start, since identifiers are used again."""
    return f"{socket.gethostname()} {os.getpid()} {_started(psutil.Process())}"


def this_user() -> str:
    """The name under which this process runs."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number that has no name.
        return "unknown"


def is_dead(owner: str, *, started: float) -> bool:
    """`owner` begins as `this_process` gave it, and `started` is when its work began. Other text is never dead."""
    found = OWNER.match(owner)
    if found is None:
        return False
    if found["host"] != socket.gethostname():
        return time.time() - started > ABANDONED_AFTER_SECONDS
    try:
        process = psutil.Process(int(found["pid"]))
        is_another = abs(_started(process) - int(found["started"])) > START_TOLERANCE_SECONDS
        return is_another or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False


def _started(process: psutil.Process) -> int:
    """Seconds after boot, which setting the clock does not change."""
    return round(process.create_time() - psutil.boot_time())
