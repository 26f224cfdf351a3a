"""What a folder holds."""

import datetime as dt
import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from headrace.errors import HeadraceError

MAX_ENTRIES = 200_000


class Entry(NamedTuple):
    name: str
    extension: str | None
    # From the listed folder, with / between its parts on every system.
    relative_path: str
    path: str
    is_folder: bool
    size: int | None
    modified: dt.datetime


def entries(folder: Path, depth: int | None, hidden: bool) -> list[Entry]:
    """In order of path. `depth` is how many levels of subfolders to enter; links are not."""
    if not folder.is_dir():
        raise HeadraceError(f"there is no folder {folder}")
    found = list(islice(_walk(folder.resolve(), depth, hidden), MAX_ENTRIES + 1))
    if len(found) > MAX_ENTRIES:
        hint = "List a smaller folder, or set max_depth."
        raise HeadraceError(f"{folder} has more than {MAX_ENTRIES:,} files and folders", hint)
    return sorted(found, key=lambda entry: entry.relative_path.split("/"))


def _walk(root: Path, depth: int | None, hidden: bool) -> Iterator[Entry]:
    waiting = [(root, 0)]
    while waiting:
        folder, level = waiting.pop()
        for path in folder.iterdir():
            if hidden or not path.name.startswith((".", "~$")):
                entry = _entry(path, root)
                yield entry
                if entry.is_folder and level != depth and not path.is_symlink():
                    waiting.append((path, level + 1))


def _entry(path: Path, root: Path) -> Entry:
    stat, is_folder = path.stat() if path.exists() else path.lstat(), path.is_dir()
    name, extension, relative, whole = (
        os.fsencode(text).decode(errors="replace")
        for text in (path.name, path.suffix[1:].lower(), path.relative_to(root).as_posix(), path)
    )
    modified = dt.datetime.fromtimestamp(stat.st_mtime, dt.UTC)
    if is_folder:
        return Entry(name, None, relative, whole, True, None, modified)
    return Entry(name, extension or None, relative, whole, False, stat.st_size, modified)


def has_name(entry: Entry, pattern: str) -> bool:
    """As in a path: * and ? match, in any letter case."""
    return fnmatchcase(entry.name.lower(), pattern.lower().replace("[", "[[]"))
