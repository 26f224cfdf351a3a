"""The routes, one module a subject, and what they are given."""

from typing import Annotated

from fastapi import Depends, Request

from headrace.workspace import User, Workspace, local_owner


async def current_workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


async def current_user() -> User:
    return local_owner()


CurrentWorkspace = Annotated[Workspace, Depends(current_workspace)]
CurrentUser = Annotated[User, Depends(current_user)]
