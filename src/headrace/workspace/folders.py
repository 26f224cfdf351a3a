"""The tree of folders that flows and tables are filed in."""

from types import EllipsisType

from pydantic import BaseModel
from sqlalchemy import Connection, select

from headrace.errors import HeadraceError, shortened
from headrace.workspace.errors import NotFound
from headrace.workspace.names import checked, unique
from headrace.workspace.tables import catalog_tables, flows, folders, new_id
from headrace.workspace.users import User
from headrace.workspace.workspace import Workspace


class Folder(BaseModel):
    id: str
    name: str
    parent_id: str | None


def create_folder(
    workspace: Workspace, user: User, name: str, parent_id: str | None = None
) -> Folder:
    with workspace.writing() as connection:
        lineage(connection, parent_id)
        folder = _named(connection, new_id(), name, parent_id)
        connection.execute(folders.insert().values(folder.model_dump()))
    return folder


def change_folder(
    workspace: Workspace,
    user: User,
    id: str,
    name: str | None = None,
    parent_id: str | EllipsisType | None = ...,
) -> Folder:
    """Rename or move it. A `parent_id` of None is the top."""
    with workspace.writing() as connection:
        old = lineage(connection, id)[-1]
        parent = old.parent_id if parent_id is ... else parent_id
        if old in lineage(connection, parent):
            raise HeadraceError(f'the folder "{old.name}" cannot be moved into itself')
        folder = _named(connection, id, old.name if name is None else name, parent)
        connection.execute(folders.update().where(folders.c.id == id).values(folder.model_dump()))
    return folder


def delete_folder(workspace: Workspace, user: User, id: str) -> None:
    with workspace.writing() as connection:
        folder = lineage(connection, id)[-1]
        for holder in (folders.c.parent_id, flows.c.folder_id, catalog_tables.c.folder_id):
            if connection.scalar(select(holder).where(holder == id).limit(1)):
                raise HeadraceError(
                    f'the folder "{folder.name}" is not empty', "Move or delete what is in it."
                )
        connection.execute(folders.delete().where(folders.c.id == id))


def lineage(connection: Connection, id: str | None) -> list[Folder]:
    """The folders from the top down to this one. Raises if there is no such folder."""
    found = []
    while id is not None:
        row = connection.execute(select(folders).where(folders.c.id == id)).mappings().first()
        if row is None:
            raise NotFound(f'there is no folder "{shortened(id)}"')
        found.append(Folder(**row))
        id = found[-1].parent_id
    return found[::-1]


def _named(connection: Connection, id: str, name: str, parent_id: str | None) -> Folder:
    beside = select(folders.c.name).where(folders.c.parent_id == parent_id, folders.c.id != id)
    return Folder(
        id=id, name=unique(checked(name), connection.scalars(beside)), parent_id=parent_id
    )
