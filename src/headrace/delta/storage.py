"""A table's own files, for the few questions that deltalake does not answer."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

LOG = "_delta_log"


def has_log(location: str) -> bool:
    return Path(location, LOG).is_dir()


def actions(location: str, version: int) -> list[tuple[str, dict[str, Any]]] | None:
    """What a commit did, or None if the log has been cut short since."""
    try:
        lines = Path(location, LOG, f"{version:020}.json").read_bytes().splitlines()
    except FileNotFoundError:
        return None
    return [action for line in lines if line.strip() for action in json.loads(line).items()]


def path_of(location: str, logged: str) -> Path:
    """The log names a file by a URL, which is most often relative."""
    return Path(location, unquote(urlparse(logged).path if logged.startswith("file:") else logged))


def all_exist(paths: Iterable[Path]) -> bool:
    return all(path.exists() for path in paths)


def files(location: str) -> Iterator[Path]:
    """Every file but those of tables that lie within this one."""
    for folder, folders, names in os.walk(location):
        folders[:] = [name for name in folders if not has_log(f"{folder}/{name}")]
        yield from (Path(folder, name) for name in names)
