"""What the text formats share: gzip, and going on from a file that exists."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, cast

from headrace.errors import HeadraceError
from headrace.formats import is_gzipped
from headrace.formats.sink import Writer
from headrace.plan.protocols import Write
from headrace.plan.schema import Schema

BLOCK = 1 << 20


@dataclass(frozen=True)
class Gzipped:
    writer: Writer

    def check(self, schema: Schema, existing: Path | None) -> None:
        self.writer.check(schema, existing)

    @contextmanager
    def writing(self, draft: BinaryIO, existing: Path | None) -> Iterator[Write]:
        # With no name or time in the header, the same rows give the same bytes.
        with (
            _Compressing("", "wb", 6, draft, mtime=0) as packed,
            self.writer.writing(cast(BinaryIO, packed), existing) as write,
        ):
            yield write


class _Compressing(gzip.GzipFile):
    def fileno(self) -> Any:
        # Given a descriptor, Polars would write to it directly, in plain text.
        raise io.UnsupportedOperation


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """The file to append to, unpacked if its name says so."""
    try:
        with gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
            yield cast(BinaryIO, file)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise HeadraceError(f"cannot append to {path}: it is not a whole gzip file") from None


def copy_lines(existing: Path, draft: BinaryIO) -> str:
    """Start the draft with the file's lines, and give the ending that they have."""
    with opened(existing) as before:
        last = before.readline(BLOCK)
        ending = "\r\n" if last.endswith(b"\r\n") else "\n"
        draft.write(last)
        while block := before.read(BLOCK):
            draft.write(last := block)
    if last[-1:] not in b"\r\n":
        draft.write(ending.encode())
    draft.flush()
    return ending
