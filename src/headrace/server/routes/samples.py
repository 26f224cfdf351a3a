"""The sample flows."""

from fastapi import APIRouter

from headrace.server.routes import CurrentUser, CurrentWorkspace
from headrace.workspace import samples
from headrace.workspace.flows import OpenFlow
from headrace.workspace.samples import Sample

router = APIRouter(tags=["samples"])


@router.get("/api/samples")
def list_samples(workspace: CurrentWorkspace, user: CurrentUser) -> list[Sample]:
    return samples.list_samples(workspace, user)


@router.post("/api/samples/{name}")
def open_sample(workspace: CurrentWorkspace, user: CurrentUser, name: str) -> OpenFlow:
    """Make a flow of a sample, with its data copied into the workspace."""
    return samples.open_sample(workspace, user, name)
