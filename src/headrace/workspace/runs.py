"""Run history: what ran, on which engine, what it wrote and how it ended."""

import datetime as dt
import os
from collections.abc import Sequence
from typing import Any, Literal

import psutil
from pydantic import BaseModel
from sqlalchemy import Connection, select

from headrace.errors import shortened
from headrace.workspace.errors import NotFound
from headrace.workspace.tables import flows, new_id, now, runs
from headrace.workspace.users import User
from headrace.workspace.workspace import Workspace

MAX_LOG_LINES = 1_000
_UNFINISHED = ("queued", "running")

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class RunOutput(BaseModel):
    node: str
    target: str
    rows: int
    # What became of them, where that is more than being written.
    outcome: str = ""


class Run(BaseModel):
    id: str
    flow_id: str | None
    flow_name: str
    author: str
    engine: str
    status: Status
    started_at: dt.datetime
    finished_at: dt.datetime | None
    outputs: list[RunOutput]
    error: str | None
    log: list[str]

    @property
    def finished(self) -> bool:
        return self.status not in _UNFINISHED


def start_run(
    workspace: Workspace, user: User, flow_id: str | None, flow_name: str, engine: str
) -> Run:
    """Record a queued run, which this process is to see to its end."""
    id = new_id()
    with workspace.writing() as connection:
        connection.execute(
            runs.insert().values(
                id=id,
                flow_id=connection.scalar(select(flows.c.id).where(flows.c.id == flow_id)),
                flow_name=flow_name,
                author=user.name,
                engine=engine,
                status="queued",
                started_at=now(),
                outputs=[],
                log=[],
                process=_process(os.getpid()),
            )
        )
        return _find(connection, id)


def update_run(
    workspace: Workspace,
    user: User,
    id: str,
    *,
    status: Status | None = None,
    engine: str | None = None,
    outputs: Sequence[RunOutput] | None = None,
    error: str | None = None,
    log: Sequence[str] = (),
) -> Run:
    """Change what is given, and add to the log. A run that has ended stays as it ended."""
    with workspace.writing() as connection:
        run = _find(connection, id, lock=True)
        if run.finished:
            return run
        values: dict[str, Any] = {
            "status": status or run.status,
            "engine": engine or run.engine,
            "outputs": [out.model_dump() for out in (run.outputs if outputs is None else outputs)],
            "error": _storable(error) if error else run.error,
            "log": [*run.log, *map(_storable, log)][-MAX_LOG_LINES:],
        }
        if values["status"] not in _UNFINISHED:
            values["finished_at"] = now()
        connection.execute(runs.update().where(runs.c.id == id).values(values))
        return _find(connection, id)


def get_run(workspace: Workspace, user: User, id: str) -> Run:
    with workspace.reading() as connection:
        return _find(connection, id)


def list_runs(
    workspace: Workspace, user: User, flow_id: str | None = None, limit: int = 50
) -> list[Run]:
    """Newest first."""
    query = select(runs).order_by(runs.c.started_at.desc()).limit(limit)
    if flow_id is not None:
        query = query.where(runs.c.flow_id == flow_id)
    with workspace.reading() as connection:
        return [Run(**row) for row in connection.execute(query).mappings()]


def fail_abandoned_runs(workspace: Workspace, user: User) -> None:
    """End the runs whose process has gone. Those of another live server are left alone."""
    with workspace.reading() as connection:
        unfinished = select(runs.c.id, runs.c.process).where(runs.c.status.in_(_UNFINISHED))
        rows = connection.execute(unfinished).all()
    for id, process in rows:
        if _process(int(process.partition("@")[0])) != process:
            error = "Headrace stopped before this run finished"
            update_run(workspace, user, id, status="failed", error=error)


def last_runs(connection: Connection) -> dict[str | None, Run]:
    """The latest run of each flow that has one."""
    own = runs.alias()
    latest = select(own.c.id).where(own.c.flow_id == flows.c.id).order_by(own.c.started_at.desc())
    ids = select(latest.limit(1).scalar_subquery()).select_from(flows)
    rows = connection.execute(select(runs).where(runs.c.id.in_(ids))).mappings()
    return {row["flow_id"]: Run(**row) for row in rows}


def _find(connection: Connection, id: str, lock: bool = False) -> Run:
    query = select(runs).where(runs.c.id == id)
    if row := connection.execute(query.with_for_update() if lock else query).mappings().first():
        return Run(**row)
    raise NotFound(f'there is no run "{shortened(id)}"')


def _process(pid: int) -> str | None:
    """With its start, counted from boot, because ids are used again and clocks are set."""
    try:
        return f"{pid}@{psutil.Process(pid).create_time() - psutil.boot_time():.2f}"
    except psutil.Error:
        return None


def _storable(text: str) -> str:
    """A message may quote a file name that is not text."""
    return text.encode(errors="backslashreplace").decode().replace("\0", r"\0")
