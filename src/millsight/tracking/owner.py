"""Who started a run, and whether that process still lives."""

import getpass
import os
import socket
import time

import psutil

PROCESS_TAG = "millsight.process"
ABANDONED_AFTER = 7 * 86400  # Seconds, for a run whose process is on another machine.


def this_process() -> str:
    return f"{socket.gethostname()} {os.getpid()} {_started(psutil.Process())}"


def this_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number that has no name.
        return "unknown"


def is_dead(owner: str, started: float) -> bool:
    host, pid, born = owner.split()
    if host != socket.gethostname():
        return time.time() - started > ABANDONED_AFTER
    try:
        process = psutil.Process(int(pid))
        return process.status() == psutil.STATUS_ZOMBIE or abs(_started(process) - int(born)) > 2
    except psutil.Error:
        return True


def _started(process: psutil.Process) -> int:
    """Seconds after boot, which setting the clock does not change."""
    return round(process.create_time() - psutil.boot_time())
