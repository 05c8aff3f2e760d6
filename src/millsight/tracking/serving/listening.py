"""Run a web application in this process, so that ending the process ends the server."""

import socket
from contextlib import suppress

from starlette.types import ASGIApp

from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.startup import collect_as_usual

LOOPBACK = "127.0.0.1"


def check_port(host: str, port: int) -> None:
    """Refuse a port that is taken, before anything announces it."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        another = Remedy("To choose another", "--port", placeholder="NUMBER")
        raise UserError(f"Port {port} on {host} cannot be used ({error}).", [another]) from error


def listen(app: ASGIApp, host: str, port: int) -> None:
    """Answer requests until the process is interrupted."""
    import uvicorn

    collect_as_usual()
    with suppress(KeyboardInterrupt):  # This is how a server is meant to end.
        uvicorn.run(app, host=host, port=port, log_level="warning")
