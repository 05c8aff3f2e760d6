"""Predictions over HTTP. The protocol is MLflow's; the reading and the limits are Millsight's."""

import ipaddress
import json
import logging
import math
from collections.abc import Collection
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import parse_qsl, urlsplit

import mlflow
import numpy as np
import pandas as pd
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from millsight.bundle.bundle import Bundle
from millsight.errors import UserError
from millsight.report.batch.answer import warm_up
from millsight.report.batch.form import sent_form
from millsight.report.batch.page import OperatorPage
from millsight.tracking.serving.payloads import CONTENT_TYPES, JSON, parse

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 100_000_000
MAX_FORM_BYTES = 1_000_000
PAGE_HEADERS = {"Content-Security-Policy": "form-action 'self'; frame-ancestors 'none'"}  # The page has the rest.
MAX_MESSAGE_CHARACTERS = 1000  # A message may quote a cell or a name, and those can be as long as the body.


def scoring_app(
    bundle: Bundle,
    *,
    host: str,
    allowed_hosts: Collection[str] = (),
    warned_of: Collection[str] = (),
    page: OperatorPage | None = None,
) -> Starlette:
    """The web application that answers for one model.

    Parameters
    ----------
    bundle : Bundle
        The model.
    host : str
        Where it will listen. There, if that is this machine alone, only this machine's names for itself are answered.
    allowed_hosts : collection of str
        Further names to answer to. Giving any turns that check on for every `host`.
    warned_of : collection of str
        The kinds of the reader's findings that an answer lists as `warnings`.
    page : OperatorPage, optional
        The form for one batch, at the root. By default it does not name the model.
    """
    names = {_hostname(f"//{name}") for name in allowed_hosts}
    scorer = _Scorer(
        bundle=bundle,
        checks_host=_is_local(host) or bool(names),
        allowed_hosts=names,
        warned_of=warned_of,
        page=page or OperatorPage(bundle=bundle),
    )
    routes = [
        Route("/", scorer.root, methods=["GET", "POST"]),
        Route("/invocations", scorer.invocations, methods=["POST"]),
        Route("/ping", scorer.ping),
        Route("/health", scorer.ping),
        Route("/version", scorer.version),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: _refusal})  # type: ignore[dict-item]


@dataclass(frozen=True, kw_only=True)
class _Scorer:
    bundle: Bundle
    checks_host: bool
    allowed_hosts: set[str]
    warned_of: Collection[str]
    page: OperatorPage

    async def root(self, request: Request) -> Response:
        self._check_sender(request)
        body = await _body(request, most=MAX_FORM_BYTES) if request.method == "POST" else None
        page = await run_in_threadpool(self._page_for, body)
        while_typing = BackgroundTask(warm_up, self.bundle) if body is None else None
        return HTMLResponse(page, headers=PAGE_HEADERS, background=while_typing)

    async def ping(self, request: Request) -> Response:
        self._check_sender(request)
        return Response("\n", media_type=JSON)

    async def version(self, request: Request) -> Response:
        self._check_sender(request)
        return Response(mlflow.__version__, media_type=JSON)

    async def invocations(self, request: Request) -> Response:
        self._check_sender(request)
        _check_size(int(request.headers.get("content-length", 0)))
        content_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if content_type not in CONTENT_TYPES:
            message = f"Set the Content-Type header to one of: {', '.join(CONTENT_TYPES)}."
            raise HTTPException(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, message)
        body = await _body(request)
        return Response(await run_in_threadpool(self._answer, body, content_type), media_type=JSON)

    def _check_sender(self, request: Request) -> None:
        """A web page from elsewhere could otherwise use the visitor's browser to reach this server."""
        host = _hostname(f"//{request.headers.get('host', '')}")
        if self.checks_host and not self._is_ours(host):
            raise HTTPException(HTTPStatus.FORBIDDEN, "This Host is not allowed. `serve --allow-host NAME` adds one.")
        if "origin" in request.headers:
            origin = _hostname(request.headers["origin"])
            if not origin or not (origin == host or self._is_ours(origin)):
                raise HTTPException(HTTPStatus.FORBIDDEN, "Pages from this Origin may not call this server.")

    def _is_ours(self, name: str) -> bool:
        return _is_local(name) or name in self.allowed_hosts

    def _page_for(self, body: bytes | None) -> str:
        if body is None:
            return self.page.html()
        typed = dict(parse_qsl(body.decode(errors="replace")))
        return self.page.html(sent_form(self.bundle, typed))

    def _answer(self, body: bytes, content_type: str) -> str:
        try:
            payload = parse(body, content_type, self.bundle.formats)
            with np.errstate(all="ignore"):  # An absurd cell overflows, and its row is then out of range.
                added = self.bundle.predict(
                    payload.table, explain=payload.explain, level=payload.level, min=payload.low, max=payload.high
                )
        except UserError as error:
            raise HTTPException(HTTPStatus.BAD_REQUEST, error.message) from None
        except (TypeError, ValueError, OverflowError) as error:
            log.warning("A request could not be read (%s).", type(error).__name__)
            raise HTTPException(
                HTTPStatus.BAD_REQUEST, "Each cell must be a number, text, a boolean or null."
            ) from None
        answer: dict[str, object] = {"predictions": _records(added)}
        if warnings := [finding.message for finding in payload.findings if finding.kind in self.warned_of]:
            answer["warnings"] = warnings
        return json.dumps(answer, allow_nan=False)


async def _body(request: Request, *, most: int = MAX_BODY_BYTES) -> bytes:
    """Counted as it comes, since a body sent in chunks declares no length."""
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            _check_size(len(body), most=most)
    except ClientDisconnect:
        raise HTTPException(HTTPStatus.BAD_REQUEST, "The body was cut short.") from None
    return bytes(body)


def _check_size(size: int, *, most: int = MAX_BODY_BYTES) -> None:
    if size > most:
        message = f"The body is over the limit of {most:,} bytes. Send the rows in parts."
        raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)


def _records(added: pd.DataFrame) -> list[dict[str, object]]:
    """JSON has no infinity or NaN, so those are null."""
    columns = {}
    for name, column in added.items():
        columns[name] = [
            None if isinstance(cell, float) and not math.isfinite(cell) else cell for cell in column.tolist()
        ]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _refusal(request: Request, error: HTTPException) -> Response:
    """In the shape of MLflow's errors."""
    refusal = {"error_code": HTTPStatus(error.status_code).name, "message": error.detail[:MAX_MESSAGE_CHARACTERS]}
    return Response(json.dumps(refusal), status_code=error.status_code, headers=error.headers, media_type=JSON)


def _hostname(address: str) -> str:
    try:
        parts = urlsplit(address)
        return "" if "@" in parts.netloc else parts.hostname or ""
    except ValueError:
        return ""


def _is_local(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"
