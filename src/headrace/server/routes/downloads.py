"""All rows of a node, as a file."""

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel
from starlette.background import BackgroundTask

from headrace.runtime.requests import DownloadRequest
from headrace.server.waiting import CurrentServices, while_wanted

router = APIRouter()


class Download(BaseModel):
    url: str
    warnings: list[str]


@router.post("/api/downloads")
async def write_download(body: DownloadRequest, request: Request, use: CurrentServices) -> Download:
    ticket, warnings = await while_wanted(request, use.downloads.write(body))
    return Download(url=f"/api/downloads/{ticket}", warnings=warnings)


@router.get("/api/downloads/{ticket}", response_class=FileResponse)
async def fetch_download(ticket: str, use: CurrentServices) -> FileResponse:
    path, name = use.downloads.take(ticket)
    return FileResponse(path, filename=name, background=BackgroundTask(path.unlink))
