"""Take a file from the browser. The request's body is the file, so that it goes straight to the workspace."""

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response

from millsight.app.forms import Filled
from millsight.app.site import Here
from millsight.app.uploads import safe_name
from millsight.errors import UserError, disk_trouble

router = APIRouter()


@router.get("/uploads")
def ask(form: Filled) -> Response:
    """Whether a file of so many `bytes` would be taken."""
    from millsight.tables.source import check_size

    with form.checking("bytes"):
        check_size(safe_name(form.text("name")), bytes=form.whole_number("bytes", least=0) or 0)
    return JSONResponse({"error": form.errors.get("bytes")})


@router.post("/uploads")
async def upload(site: Here, request: Request) -> Response:
    """Gives the `name` that the file now has, or an `error`."""
    from millsight.tables.source import check_size

    name = safe_name(request.query_params.get("name", ""))
    try:
        check_size(name, bytes=int(request.headers.get("content-length", 0)))
        with site.uploads.draft() as draft:
            with draft.open("wb") as file:
                async for chunk in request.stream():
                    check_size(name, bytes=file.tell() + len(chunk))
                    file.write(chunk)
            return JSONResponse({"name": await run_in_threadpool(site.uploads.keep, draft, name)})
    except UserError as error:
        return JSONResponse({"error": error.message}, status_code=413)
    except (OSError, ClientDisconnect) as error:
        return JSONResponse({"error": disk_trouble(error) or f"{name} could not be saved."}, status_code=400)
