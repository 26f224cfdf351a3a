"""Starting, following and cancelling runs, and their history."""

from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from headrace.flow.document import FlowFile
from headrace.runtime.tasks import RunOrder
from headrace.server.routes import CurrentUser, CurrentWorkspace
from headrace.server.waiting import CurrentServices
from headrace.workspace import flows, runs
from headrace.workspace.runs import Run

router = APIRouter()


class RunRequest(BaseModel):
    flow_id: str
    flow: dict[str, Any] | None = None
    params: dict[str, Any] | None = None
    production: bool | None = None


@router.post("/api/runs")
async def start_run(
    body: RunRequest, workspace: CurrentWorkspace, user: CurrentUser, use: CurrentServices
) -> Run:
    saved = await run_in_threadpool(flows.get_flow, workspace, user, body.flow_id)
    if body.flow is None:
        flow = await run_in_threadpool(flows.runnable, workspace, user, saved.id)
    else:
        flow = await run_in_threadpool(FlowFile.of, body.flow, Path(saved.base))
        flow = replace(flow, draft_of=Path(saved.path) if saved.path else None)
    order = RunOrder(flow, body.params or {}, bool(body.production))
    return await use.runner.start(user, saved.id, saved.name, order)


@router.get("/api/runs")
def list_runs(
    workspace: CurrentWorkspace,
    user: CurrentUser,
    flow_id: str | None = None,
    limit: Annotated[int, Query(ge=1, le=1_000)] = 50,
) -> list[Run]:
    return runs.list_runs(workspace, user, flow_id or None, limit)


@router.get("/api/runs/{id}")
def get_run(id: str, workspace: CurrentWorkspace, user: CurrentUser) -> Run:
    return runs.get_run(workspace, user, id)


@router.post("/api/runs/{id}/cancel")
async def cancel_run(id: str, user: CurrentUser, use: CurrentServices) -> Run:
    return await use.runner.cancel(user, id)


@router.get("/api/runs/{id}/events", response_class=StreamingResponse)
async def follow_run(id: str, user: CurrentUser, use: CurrentServices) -> StreamingResponse:
    """Server-sent events. Each is a Run: its state now, then each change until it has ended."""
    states = use.runner.follow(user, id)
    first = await anext(states)

    async def events() -> AsyncIterator[str]:
        yield f"data: {first.model_dump_json()}\n\n"
        async for run in states:
            yield f"data: {run.model_dump_json()}\n\n"

    return StreamingResponse(events(), media_type="text/event-stream")
