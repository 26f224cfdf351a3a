"""What the editor knows about nodes."""

from fastapi import APIRouter, Request

from headrace.flow.editing_palette import Palette, palette
from headrace.runtime.renaming import Renamed, RenameRequest, rename_column
from headrace.server.waiting import CurrentServices, while_wanted

router = APIRouter()


@router.get("/api/nodes")
def nodes() -> Palette:
    return palette()


@router.post("/api/rename-column")
async def follow_column(body: RenameRequest, request: Request, use: CurrentServices) -> Renamed:
    # Planning may have to read a whole CSV file for its types, so a worker does it.
    return await while_wanted(request, use.desk.ask("check", "renaming", rename_column, body))
