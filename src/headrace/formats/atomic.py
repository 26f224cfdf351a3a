"""Replacing a file all at once, or not at all."""

import glob
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# A draft that nothing has written to for this long was left by a process that was killed.
_ABANDONED_SECONDS = 24 * 3600


@contextmanager
def replacing(path: Path, *, only_if_new: bool = False) -> Iterator[Path]:
    """Gives a draft to write, which takes the file's place on a clean exit."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{path.name[:50]}."
    for left in path.parent.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 8}.partial"):
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
                left.unlink()
    draft = path.with_name(f"{prefix}{uuid.uuid4().hex[:8]}.partial")
    try:
        draft.touch()
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if only_if_new and path.exists():
            raise FileExistsError(f"{path} was created while the flow ran")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
