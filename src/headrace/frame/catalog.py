"""The catalog, from Python."""

import os
from pathlib import Path
from typing import Any, Literal

from headrace.catalog import cursors, entries, upkeep
from headrace.catalog.cursors import Cursor
from headrace.delta.history import Commit
from headrace.errors import HeadraceError
from headrace.formula.parameters import as_plain_text
from headrace.frame.frame import Frame, add_node
from headrace.nodes.tables import DEFAULT_NAMESPACE
from headrace.runtime.catalog.access import own_workspace
from headrace.workspace import local_owner


def default_schema() -> str:
    """The namespace of a table whose name has none."""
    return DEFAULT_NAMESPACE


def read_catalog_table(table: str, **settings: Any) -> Frame:
    """Read a table, with the settings of the `read_catalog` node."""
    return add_node("read_catalog", table=table, **settings)


def sql(query: str) -> Frame:
    """A query over the catalog's tables, as the `query_catalog` node runs it."""
    return add_node("query_catalog", query=query)


def write_catalog_table(frame: Frame, table: str, **settings: Any) -> Frame:
    """Write a table at once, with the settings of the `write_catalog` node."""
    if not isinstance(frame, Frame):
        raise HeadraceError("write_catalog_table takes a frame first, such as from_dict gives")
    return add_node("write_catalog", frame, table=table, **settings)


def catalog_table(name: str) -> "CatalogTable":
    """A table that exists, named as `table`, `schema.table` or `catalog.schema.table`."""
    return CatalogTable(entries.get(own_workspace(), local_owner(), name).id)


def catalog_tables() -> list["CatalogTable"]:
    """Every table, in order of full name."""
    return [CatalogTable(e.id) for e in entries.list_entries(own_workspace(), local_owner())]


def register_table(name: str, path: str | os.PathLike[str]) -> "CatalogTable":
    """Name a Delta table or a Parquet file, which stays where it is."""
    return CatalogTable(entries.register(own_workspace(), local_owner(), name, Path(path)).id)


class CatalogTable:
    """Get one from `catalog_table`. Every answer is of the table as it is now."""

    def __init__(self, id: str) -> None:
        self._id, self._as = id, (own_workspace(), local_owner())

    def __repr__(self) -> str:
        return f"<CatalogTable: {self.name}>"

    @property
    def _entry(self) -> entries.Entry:
        return entries.by_id(*self._as, self._id)

    @property
    def name(self) -> str:
        return self._entry.full_name

    @property
    def location(self) -> str | None:
        """None for a virtual table."""
        return self._entry.location

    @property
    def version(self) -> int | None:
        """None unless it is a Delta table."""
        return entries.live(entry).version if (entry := self._entry).kind == "delta" else None

    def read(self, **settings: Any) -> Frame:
        return read_catalog_table(as_plain_text(self.name), **settings)

    def history(self, limit: int | None = None) -> list[Commit]:
        """Newest first."""
        return entries.live(self._entry).history(limit)

    def restore(self, version: int) -> None:
        """Make a new version that has the rows of an earlier one."""
        upkeep.restore(*self._as, self._entry, version)

    def optimize(self) -> None:
        """Join small files into larger ones."""
        upkeep.optimize(*self._as, self._entry)

    def vacuum(
        self, retention_hours: int = upkeep.DEFAULT_RETENTION_HOURS, force: bool = False
    ) -> None:
        """Delete the files that only older versions need. `force` does so even if a cursor has
        yet to read them."""
        upkeep.vacuum(*self._as, self._entry, retention_hours, force)

    def cursors(self) -> list[Cursor]:
        return cursors.list_cursors(*self._as, self._entry)

    def reset_cursor(self, name: str, to: Literal["now", "beginning", "snapshot"]) -> None:
        cursors.reset(*self._as, self._entry, cursors.get_cursor(*self._as, self._entry, name), to)

    def delete_cursor(self, name: str) -> None:
        cursors.delete(*self._as, cursors.get_cursor(*self._as, self._entry, name))

    def rename(self, name: str) -> None:
        entries.rename(*self._as, self._entry, name)

    def drop(self) -> None:
        """With its files, unless it was registered."""
        entries.drop(*self._as, self._entry)
