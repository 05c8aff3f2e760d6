"""Start the app on this machine, and open it."""

import socket
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn

from millsight.app.guard import new_secret
from millsight.app.server import application
from millsight.app.site import Site
from millsight.tracking.caller import Caller
from millsight.tracking.serving.listening import LOOPBACK, check_port

USUAL_PORT = 5002
MAX_ADDRESS_BYTES = 1_000_000  # The roles of many columns are in the address.
SECONDS_TO_FINISH_REQUESTS = 2
FORWARDING_PAGE = """<!doctype html><meta charset="utf-8"><title>Millsight</title>
<meta http-equiv="refresh" content="0; url={address}"><a href="{address}">Open Millsight</a>"""


def run_app(
    folder: Path, *, caller: Caller, port: int | None, opens_browser: bool, announce: Callable[[str], None]
) -> None:
    """Serve until interrupted. `announce` gets the address once it can be asked for."""
    listener = listen_on(port)
    port = listener.getsockname()[1]
    secret = new_secret()
    address = f"http://{LOOPBACK}:{port}/{secret}/"
    site = Site(folder, caller=caller, secret=secret)
    config = uvicorn.Config(
        application(site, secret=secret, port=port),
        log_level="warning",
        http="h11",
        ws="none",
        proxy_headers=False,
        server_header=False,
        h11_max_incomplete_event_size=MAX_ADDRESS_BYTES,
        timeout_graceful_shutdown=SECONDS_TO_FINISH_REQUESTS,
    )
    config.load()
    with tempfile.TemporaryDirectory(prefix="millsight-", ignore_cleanup_errors=True) as private:
        try:
            announce(address)
            if opens_browser:
                _open_browser(address, Path(private))
            site.libraries.load(then=site.warm_up)
            with suppress(KeyboardInterrupt):  # This is how a server is meant to end.
                uvicorn.Server(config).run([listener])
        finally:
            site.close()


def listen_on(port: int | None) -> socket.socket:
    """On this port. Without one, on the usual port, or any that is free."""
    if port is not None:
        check_port(LOOPBACK, port)
        return socket.create_server((LOOPBACK, port))
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT))
    except OSError:
        return socket.create_server((LOOPBACK, 0))


def _open_browser(address: str, private: Path) -> None:
    """Through a file that only this user can read, since anyone can read a browser's arguments."""
    page = private / "open.html"
    page.write_text(FORWARDING_PAGE.format(address=address), encoding="utf-8")
    threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
