"""The file browser, and uploads."""

from collections.abc import Iterator

from anyio import from_thread
from fastapi import APIRouter, Request

from headrace.server.routes import CurrentUser, CurrentWorkspace
from headrace.workspace import browsing, uploads
from headrace.workspace.browsing import Listing
from headrace.workspace.uploads import Uploaded

router = APIRouter(tags=["files"])

_RAW_BODY = {"content": {"application/octet-stream": {"schema": {"type": "string"}}}}


@router.get("/api/files")
def browse(
    workspace: CurrentWorkspace, user: CurrentUser, path: str = "", base: str = ""
) -> Listing:
    """List a folder. A relative `path` starts from `base`, or from the workspace's files."""
    return browsing.browse(workspace, user, path, base)


@router.put("/api/files/{name:path}", openapi_extra={"requestBody": _RAW_BODY})
def upload(workspace: CurrentWorkspace, user: CurrentUser, name: str, request: Request) -> Uploaded:
    """Keep the body as a file of the workspace. A different file of that name is left alone."""
    length = request.headers.get("content-length", "")
    size = int(length) if length.isdecimal() else None
    return uploads.upload(workspace, user, name, _chunks(request), size)


def _chunks(request: Request) -> Iterator[bytes]:
    stream = request.stream()

    async def following() -> bytes | None:
        return await anext(stream, None)

    while (chunk := from_thread.run(following)) is not None:
        yield chunk
