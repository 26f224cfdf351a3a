"""Restoring, compacting and vacuuming a table."""

from dataclasses import dataclass
from pathlib import Path

from headrace.delta import leftovers
from headrace.delta.changes import files_of
from headrace.delta.committing import Change, Outcome, commit, described, in_turn
from headrace.delta.leftovers import sweep
from headrace.delta.orders import Stamp, WriteOrder
from headrace.delta.rules import check
from headrace.delta.snapshot import Snapshot, existing
from headrace.errors import HeadraceError

__all__ = ["Optimized", "Vacuumed", "optimize", "restore", "sweep", "vacuum"]


@dataclass(frozen=True)
class Optimized:
    version: int
    files_removed: int
    files_added: int


@dataclass(frozen=True)
class Vacuumed:
    files: int
    bytes: int
    # The highest version whose changes can no longer be read.
    feed_floor: int | None


def restore(location: str, version: int, stamp: Stamp, locks: Path) -> Outcome:
    """Make an earlier version's rows and columns the live ones, in a new version."""

    def attempt(live: Snapshot | None) -> Outcome:
        snapshot = existing(location, live)
        if (old := snapshot.at_version(version)) is snapshot:
            return Outcome(version, False)
        old.check_whole()
        operation = f"restore version {version}"
        if snapshot.tracked:
            check(snapshot, old.schema, WriteOrder(partition_by=old.partition_by))
        if snapshot.tracked and not old.tracked:
            # Delta's own restore would turn tracking off.
            if old.scd2:
                raise HeadraceError(f"version {version} is SCD2, which a tracked table cannot be")
            rows = old.scan().collect_batches
            change = Change(
                old.dtypes,
                rows,
                old.rows,
                0,
                snapshot.rows,
                replaces=True,
                partition_by=snapshot.partition_by,
            )
            return commit(location, snapshot, change, stamp, operation)
        inserted, deleted = old.rows_beyond(snapshot), snapshot.rows_beyond(old)
        counts = {"inserted": inserted, "deleted": deleted}
        snapshot.table.restore(version, **described(snapshot, stamp, operation, counts))
        return Outcome(snapshot.table.version(), True, inserted, 0, deleted)

    return in_turn(location, locks, attempt)


def optimize(location: str, stamp: Stamp, locks: Path) -> Optimized:
    """Join small files. No row changes."""

    def attempt(live: Snapshot | None) -> Optimized:
        snapshot = existing(location, live)
        done = snapshot.table.optimize.compact(**described(snapshot, stamp, "optimize", blind=True))
        return Optimized(snapshot.table.version(), done["numFilesRemoved"], done["numFilesAdded"])

    return in_turn(location, locks, attempt)


def vacuum(
    location: str, retention_hours: int, stamp: Stamp, locks: Path, dry_run: bool = False
) -> Vacuumed:
    """Remove the files that no version of the last hours needs."""
    if retention_hours < 0:
        raise HeadraceError(f"cannot keep {retention_hours} hours of history")

    def attempt(live: Snapshot | None) -> Vacuumed:
        snapshot = existing(location, live)
        names = snapshot.table.vacuum(retention_hours, True, False, full=True)
        doomed = {path for name in names if (path := Path(location, name)).exists()}
        doomed.update(leftovers.abandoned(location, retention_hours * 3600))
        size = sum(path.stat().st_size for path in doomed)
        result = Vacuumed(len(doomed), size, _feed_floor(snapshot, doomed))
        if doomed and not dry_run:
            arguments = described(snapshot, stamp, "vacuum", blind=True)
            snapshot.table.vacuum(retention_hours, False, False, full=True, **arguments)
            for path in doomed:
                path.unlink(missing_ok=True)
        return result

    return in_turn(location, locks, attempt)


def _feed_floor(snapshot: Snapshot, doomed: set[Path]) -> int | None:
    if snapshot.tracked_since is None:
        return None
    for version in range(snapshot.version, snapshot.tracked_since, -1):
        needed = files_of(snapshot.location, version)
        if needed is None or any(path in doomed or not path.exists() for path in needed):
            return version
    return None
