"""Run a web application in this process, so that ending the process ends the server."""

import socket
from contextlib import suppress
from typing import Any

from millsight.errors import UserError
from millsight.startup import loaded

LOOPBACK = "127.0.0.1"


def check_port(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        raise UserError(f"Port {port} on {host} cannot be used ({error}). Choose another with --port.") from error


def listen(app: Any, host: str, port: int) -> None:
    import uvicorn

    loaded()
    with suppress(KeyboardInterrupt):  # This is how a server is meant to end.
        uvicorn.run(app, host=host, port=port, log_level="warning")
