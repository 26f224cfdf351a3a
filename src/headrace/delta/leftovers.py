"""Cleaning up after writers that were killed or failed."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from headrace.delta import storage
from headrace.delta.failures import explained
from headrace.delta.snapshot import find
from headrace.errors import HeadraceError

# A younger file may belong to another tool's write, which has yet to commit.
_ABANDONED_SECONDS = 24 * 3600
# By which two file systems may differ.
_CLOCK_SECONDS = 60
# A data file as deltalake names it, or any file that it had not finished.
_WRITTEN = re.compile(r"part-\d+-[0-9a-f-]{36}-c000.*\.parquet|.+\.(parquet|json)#\d+")


@contextmanager
def watched(location: str, lock: Path) -> Iterator[None]:
    """Around a write, with the table's lock held. One that does not end leaves a mark beside
    the lock, so that only then is a table searched."""
    marks = lock.parent.glob(f"{lock.name}.*.unfinished")
    if due := [mark for mark in marks if storage.is_older(mark, _ABANDONED_SECONDS + 3600)]:
        with suppress(HeadraceError):
            sweep(location, since=min(mark.stat().st_mtime for mark in due) - _CLOCK_SECONDS)
        for mark in due:
            mark.unlink()
    mark = lock.with_name(f"{lock.name}.{uuid.uuid4().hex[:8]}.unfinished")
    mark.touch()
    try:
        yield
    except HeadraceError:
        # A refusal comes before any file is written.
        mark.unlink()
        raise
    mark.unlink()


def sweep(location: str, since: float = 0) -> list[Path]:
    """Remove the files written after a moment that no version of the table has ever had."""
    with explained("clean", location):
        found = [p for p in abandoned(location, _ABANDONED_SECONDS) if p.stat().st_mtime >= since]
        for path in found:
            path.unlink(missing_ok=True)
    return found


def abandoned(location: str, seconds: float) -> list[Path]:
    found = [
        path
        for path in storage.files(location)
        if _WRITTEN.fullmatch(path.name) and storage.is_older(path, seconds)
    ]
    snapshot = find(location)
    used: set[str] = set()
    for version in range(snapshot.version + 1 if snapshot and found else 0):
        if (names := storage.names(location, version)) is None:
            # Without the whole log, only what is unfinished is known to be unused.
            return [path for path in found if "#" in path.name]
        used.update(names)
    return [path for path in found if path.name not in used]
