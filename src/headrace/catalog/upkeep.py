"""Restoring, compacting and vacuuming a named table."""

from headrace.catalog.cursors import Cursor, list_cursors
from headrace.catalog.entries import Entry, live, locks
from headrace.delta import upkeep
from headrace.delta.orders import Stamp
from headrace.errors import HeadraceError, listed
from headrace.workspace import User, Workspace

DEFAULT_RETENTION_HOURS = 168


class CursorsAtRisk(HeadraceError):
    """A vacuum would remove changes that have yet to be delivered."""


def at_risk(workspace: Workspace, user: User, entry: Entry, plan: upkeep.Vacuumed) -> list[Cursor]:
    def needs_more(cursor: Cursor) -> bool:
        # A snapshot that is to be replayed reads its version's files, and then what follows.
        position = cursor.pending if cursor.position is None else cursor.position
        return position is not None and plan.feed_floor is not None and position < plan.feed_floor

    return list(filter(needs_more, list_cursors(workspace, user, entry)))


def vacuum(
    workspace: Workspace,
    user: User,
    entry: Entry,
    retention_hours: float = DEFAULT_RETENTION_HOURS,
    force: bool = False,
    dry_run: bool = False,
) -> upkeep.Vacuumed:
    arguments = live(entry).location, retention_hours, Stamp(user.name), locks(workspace)
    plan = upkeep.vacuum(*arguments, dry_run=True)
    if not (force or dry_run) and (behind := at_risk(workspace, user, entry, plan)):
        raise CursorsAtRisk(
            f'this would remove changes of "{entry.short_name}" that these cursors have yet to '
            f"read: {listed(cursor.label for cursor in behind)}",
            "Run their flows first, keep more hours, or force it and then reset them.",
        )
    return plan if dry_run else upkeep.vacuum(*arguments)
