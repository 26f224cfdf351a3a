"""What the routes that compute are given, and how they wait."""

import asyncio
from collections.abc import Coroutine
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from starlette.requests import ClientDisconnect

from headrace.runtime.services import Services

T = TypeVar("T")


async def current_services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


CurrentServices = Annotated[Services, Depends(current_services)]


async def while_wanted(request: Request, work: Coroutine[Any, Any, T]) -> T:
    """The work's result, unless the client hangs up first, which cancels it."""
    task, hung_up = asyncio.create_task(work), asyncio.create_task(_hang_up(request))
    try:
        await asyncio.wait([task, hung_up], return_when="FIRST_COMPLETED")
        if not task.done():
            raise ClientDisconnect
        return task.result()
    finally:
        task.cancel()
        hung_up.cancel()


async def _hang_up(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
