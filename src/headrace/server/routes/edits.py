"""Editing a table of the catalog by hand."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel

from headrace.catalog import entries
from headrace.catalog.editing.saving import Edits
from headrace.runtime.catalog import editing
from headrace.runtime.pool.job import Job
from headrace.runtime.pool.pool import LaneName
from headrace.server.routes import CurrentUser, CurrentWorkspace
from headrace.server.waiting import CurrentServices, while_wanted

router = APIRouter(prefix="/api/tables/{id}/edit")

_CONFLICT: dict[int | str, dict[str, Any]] = {409: {"model": editing.EditConflict}}
_FAULTS: dict[int | str, dict[str, Any]] = {422: {"model": editing.EditFaults}}


class _Table:
    """The table that a request is about, with the workers that touch its rows."""

    def __init__(
        self,
        id: str,
        request: Request,
        use: CurrentServices,
        workspace: CurrentWorkspace,
        user: CurrentUser,
    ) -> None:
        self._request, self._use, self._user = request, use, user
        self._entry = entries.by_id(workspace, user, id)

    async def read(
        self, lane: LaneName, task: editing.Task, body: BaseModel | None = None
    ) -> Response:
        order = editing.Order(task, self._user, self._entry, body)
        work = self._use.desk.ask(lane, "reading of the table", editing.answer, order)
        return _sent(await while_wanted(self._request, work))

    async def write(self, task: editing.Task, body: BaseModel) -> Response:
        """It goes on if the browser hangs up, and does not wait behind runs."""
        job = Job("edit", editing.answer, (editing.Order(task, self._user, self._entry, body),))
        return _sent(await asyncio.shield(self._use.pool.perform("background", job)))


def _sent(answer: editing.Answer) -> Response:
    return Response(answer.body, answer.status, media_type="application/json")


Table = Annotated[_Table, Depends()]


@router.get("", response_model=editing.EditableTable)
async def open_for_editing(table: Table) -> Response:
    return await table.read("preview", editing.describe)


@router.get("/keys", response_model=editing.SuggestedKeys)
async def suggest_keys(table: Table) -> Response:
    return await table.read("background", editing.suggest_keys)


@router.post("/rows", response_model=editing.TableSlice, responses=_CONFLICT)
async def load_slice(body: editing.SliceRequest, table: Table) -> Response:
    return await table.read("preview", editing.load, body)


@router.post("/mint", response_model=editing.SavedEdits, responses=_CONFLICT)
async def mint_key(body: editing.MintRequest, table: Table) -> Response:
    return await table.write(editing.mint, body)


@router.post("/save", response_model=editing.SavedEdits, responses=_CONFLICT | _FAULTS)
async def save_edits(body: Edits, table: Table) -> Response:
    return await table.write(editing.save, body)
