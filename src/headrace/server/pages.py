"""The editor's files, and signing in by link."""

from pathlib import Path
from urllib.parse import quote, urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.types import Receive, Scope, Send

from headrace.server.access import Access, cookie_name
from headrace.server.gate import is_api

STATIC = Path(__file__).parent / "static"

_NOT_BUILT = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Headrace</title>
<body style="font: 16px/1.5 system-ui; max-width: 36em; margin: 4em auto">
<h1>The editor has not been built</h1>
<p>The server and its API are running, but this checkout has no built editor.
Run <code>make install</code>, which needs Node 20, and reload this page.</p>
"""
# Some systems' own tables call scripts plain text, which a browser then refuses to run.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


class Pages:
    """Answers whatever no route does. The editor has its own URLs, so most give its one page."""

    def __init__(self, access: Access, folder: Path) -> None:
        self._access, self._folder = access, folder.resolve()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._answer(Request(scope))(scope, receive, send)

    def _answer(self, request: Request) -> Response:
        path = request.scope["path"]
        if is_api(path) or request.method not in ("GET", "HEAD"):
            raise HTTPException(404, "there is no such route; /openapi.json lists them")
        if "token" in request.query_params:
            return self._sign_in(request)
        is_asset = path.startswith("/assets/")
        if file := self._file(path) or (None if is_asset else self._file("index.html")):
            # An asset's name changes with its content.
            kept = "max-age=31536000, immutable" if is_asset else "no-cache"
            return FileResponse(file, 200, {"Cache-Control": kept}, _TYPES.get(file.suffix))
        if is_asset:
            raise HTTPException(404, "there is no such file")
        return HTMLResponse(_NOT_BUILT)

    def _file(self, path: str) -> Path | None:
        try:
            file = (self._folder / path.lstrip("/")).resolve()
            return file if file.is_relative_to(self._folder) and file.is_file() else None
        except (OSError, ValueError):
            return None

    def _sign_in(self, request: Request) -> Response:
        rest = urlencode(
            [pair for pair in request.query_params.multi_items() if pair[0] != "token"]
        )
        # With two slashes at its start, it would name another site.
        path = "/" + quote(request.scope["path"].lstrip("/"))
        response = RedirectResponse(f"{path}?{rest}" if rest else path, 303)
        if self._access.is_token(token := request.query_params["token"]):
            secure = request.scope["scheme"] == "https"
            response.set_cookie(
                cookie_name(request), token, httponly=True, samesite="strict", secure=secure
            )
        return response
