"""Compressed files, and how far they may expand."""

import gzip
import zlib
from pathlib import Path

from headrace.errors import HeadraceError
from headrace.formats.memory import remembered
from headrace.formats.versions import FileVersion

# Real data seldom shrinks more than twentyfold. A small file may shrink as much as it likes.
MAX_RATIO = 100
ALWAYS_ALLOWED = 500 * 10**6
_CHUNK = 2**20


def check_expansion(path: Path, packed: int, expanded: int, hint: str) -> None:
    if expanded > max(ALWAYS_ALLOWED, MAX_RATIO * packed):
        raise HeadraceError(
            f"{path.name} expands to more than {ALWAYS_ALLOWED // 10**6} MB and more than "
            f"{MAX_RATIO} times its size, which is the limit",
            hint,
        )


def unpacked(file: FileVersion, cache: Path) -> Path:
    """The file itself, or a copy of what is in it if it is gzipped.

    Its first bytes decide, since browsers unpack a download and keep its name, or the reverse.
    """
    with file.path.open("rb") as data:
        if data.read(2) != b"\x1f\x8b":
            return file.path
    _, folder = remembered(file, "gzip", cache, int, lambda into: _unpack(file.path, into / "data"))
    return folder / "data"


def _unpack(path: Path, copy: Path) -> int:
    with path.open("rb") as packed, gzip.open(packed) as data, copy.open("wb") as out:
        try:
            while chunk := data.read(_CHUNK):
                out.write(chunk)
                check_expansion(path, packed.tell(), out.tell(), "If it is sound, unpack it first.")
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise HeadraceError(f"{path.name} is not a whole gzip file: {error}") from None
        return out.tell()
