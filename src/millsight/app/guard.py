"""Keep out other web pages, and other users of this machine."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

SECRET_BYTES = 16
OWN_NAMES = ("127.0.0.1", "localhost")
HTTP_PORT = 80  # Browsers leave it out of Host and Origin.
READING_METHODS = ("GET", "HEAD")
PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
# For a report, which is one file with its styles and figures inside. Whoever wrote it, it runs no script.
REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; form-action 'none'; "
    "base-uri 'none'; frame-ancestors 'self'; sandbox allow-same-origin"
)
HEADERS = {
    "Referrer-Policy": "same-origin",  # The address holds the secret. With no-referrer, our own forms have no Origin.
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}
REFUSAL = (
    "This is not Millsight's address. Use the whole one that it showed when it last started: each start has its own."
)


def new_secret() -> str:
    """The first part of every path."""
    return secrets.token_hex(SECRET_BYTES)


class Guard:
    """Passes on only requests that are to our own host, from our own pages, and under the secret."""

    def __init__(self, app: ASGIApp, *, secret: str, port: int, policy: str = PAGE_POLICY) -> None:
        self.app = app
        self.secret = secret
        self.hosts = [name if port == HTTP_PORT else f"{name}:{port}" for name in OWN_NAMES]
        self.headers = HEADERS | {"Content-Security-Policy": policy}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The application sees each path without the secret."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self.headers.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
        elif scope["type"] == "http" and self._admits(scope):
            path = scope["path"].removeprefix(f"/{self.secret}") or "/"
            await self.app({**scope, "path": path, "raw_path": path.encode()}, receive, send_with_headers)
        else:
            await PlainTextResponse(REFUSAL, status_code=403)(scope, receive, send_with_headers)

    def _admits(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if host not in self.hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return False
        if scope["method"] not in READING_METHODS and headers.get("sec-fetch-site", "same-origin") != "same-origin":
            return False
        offered = scope["path"].removeprefix("/").partition("/")[0]
        return secrets.compare_digest(offered.encode(errors="replace"), self.secret.encode())
