"""Real commands and servers, on 127.0.0.1, each ended by the test that started it."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import requests

ROOT = Path(__file__).resolve().parents[2]


def environment(**extra):
    return os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"} | extra


def millsight(*words, code=0, **extra):
    done = subprocess.run(
        [sys.executable, "-m", "millsight", *map(str, words)],
        capture_output=True,
        encoding="utf-8",
        env=environment(**extra),
        timeout=600,
    )
    assert done.returncode == code, done.stderr[-4000:]
    return done


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if result := condition():
                return result
        time.sleep(0.05)
    logs = "\n".join(path.read_text(errors="replace")[-2000:] for path in Path().glob("*.log"))
    raise TimeoutError(logs)


def kill_family(process):
    with suppress(psutil.NoSuchProcess):
        family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


@contextmanager
def running(*command, ready=None, cwd=None, user=None, **extra):
    """`ready` is an address that answers once the server is up."""
    with Path(f"{Path(command[0]).name}-{time.monotonic_ns()}.log").open("w") as log:
        process = subprocess.Popen(
            list(map(str, command)), stdout=log, stderr=log, env=environment(**extra), cwd=cwd, user=user
        )
    try:
        if ready:
            wait_until(lambda: process.poll() is not None or requests.get(ready, timeout=5).ok)
            assert process.poll() is None, Path(log.name).read_text()
        yield process
    finally:
        kill_family(process)


def listening(process):
    family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
    return {link.laddr.ip for member in family for link in member.net_connections() if link.status == "LISTEN"}
