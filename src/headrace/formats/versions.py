"""Telling one content of a file from the next, without reading it."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_SECOND = 10**9


@dataclass(frozen=True)
class FileVersion:
    path: Path
    size: int
    modified: int
    changed: int
    inode: int

    @classmethod
    def of(cls, path: Path) -> Self:
        stat = path.stat()
        return cls(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)

    def settled(self) -> Self:
        """Two writes in one tick of the file system's clock look alike, so let that tick pass."""
        tick = _SECOND // 50 if self.changed % _SECOND else 2 * _SECOND
        if 0 <= (age := time.time_ns() - max(self.changed, self.modified)) < tick:
            time.sleep((tick - age) / _SECOND)
        return self
