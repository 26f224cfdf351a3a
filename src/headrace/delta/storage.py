"""A table's own files, for the few questions that deltalake does not answer."""

import json
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from headrace.delta.failures import explained
from headrace.errors import HeadraceError

LOG = "_delta_log"


def check_location(location: str) -> None:
    """deltalake makes a URL of a path, and would use another folder or miss part of the log."""
    if found := re.search(
        r"%[0-9A-Fa-f]{2}|[][|#?\\\x00-\x1f]", Path(location).resolve().as_posix()
    ):
        raise HeadraceError(
            f"a Delta table cannot be at {location}, whose path holds {found[0]!r}",
            "Rename that folder, or choose another.",
        )


def has_log(location: str) -> bool:
    return os.path.isdir(Path(location, LOG))


def mark(location: str, version: int) -> object:
    """What tells a commit from one of another table in the same place. None if it is not there."""
    try:
        stat = _commit(location, version).stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns


def actions(location: str, version: int) -> list[tuple[str, dict[str, Any]]] | None:
    """What a commit did, or None if the log has been cut short since."""
    with explained("read", location):
        try:
            lines = _commit(location, version).read_bytes().splitlines()
        except FileNotFoundError:
            return None
        return [action for line in lines if line.strip() for action in json.loads(line).items()]


def names(location: str, version: int, kind: str | None = None) -> list[str] | None:
    """Of the files that a commit mentions. A name is unique, whereas a file may have many paths."""
    if (found := actions(location, version)) is None:
        return None
    return [
        path_of(location, a["path"]).name for k, a in found if "path" in a and kind in (k, None)
    ]


def descriptions(location: str, version: int) -> Iterator[dict[str, Any]]:
    """What each commit says of itself, from this one back. deltalake's own history starts at
    the live version, whichever one it has loaded."""
    for number in range(version, -1, -1):
        path = _commit(location, number)
        with explained("read", location):
            try:
                with path.open("rb") as lines:
                    likely = (json.loads(line) for line in lines if b'"commitInfo"' in line)
                    info = next((a["commitInfo"] for a in likely if "commitInfo" in a), None) or {}
                moment = (
                    info.get("inCommitTimestamp")
                    or info.get("timestamp")
                    or path.stat().st_mtime_ns // 10**6
                )
            except FileNotFoundError:
                return
        yield info | {"version": number, "timestamp": moment}


def _commit(location: str, version: int) -> Path:
    return Path(location, LOG, f"{version:020}.json")


def path_of(location: str, logged: str) -> Path:
    """The log names a file by a URL, which is most often relative."""
    return Path(location, unquote(urlparse(logged).path if logged.startswith("file:") else logged))


def is_older(path: Path, seconds: float) -> bool:
    try:
        return time.time() - path.stat().st_mtime >= seconds
    except FileNotFoundError:
        return False


def files(location: str) -> Iterator[Path]:
    """Every file but those of tables that lie within this one."""
    for folder, folders, names in os.walk(location):
        folders[:] = [name for name in folders if not has_log(f"{folder}/{name}")]
        yield from (Path(folder, name) for name in names)
