"""A file as the destination of an output."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, Protocol

import polars as pl

from headrace.errors import HeadraceError, listed
from headrace.formats.atomic import replacing
from headrace.plan.protocols import Write
from headrace.plan.schema import Schema

WriteMode = Literal["overwrite", "append", "create", "error"]


class Writer(Protocol):
    def check(self, schema: Schema, existing: Path | None) -> None:
        """Refuse columns that the format cannot hold, or that the file to extend lacks."""

    def write(self, rows: pl.LazyFrame, draft: BinaryIO, existing: Path | None) -> pl.LazyFrame:
        """The lazy work of writing the existing file's rows, if any, and then these."""


@dataclass(frozen=True)
class FileSink:
    path: Path
    mode: WriteMode
    writer: Writer
    # None while the columns are not known; only the path is checked then.
    schema: Schema | None
    locks: Path

    def __post_init__(self) -> None:
        if self.path.exists() and not self.path.is_file():
            raise HeadraceError(f"cannot write {self.path}: it is a folder or a device")
        nearest = next(folder for folder in self.path.parents if folder.exists())
        if not nearest.is_dir():
            raise HeadraceError(f"cannot write {self.path}: {nearest} is a file, not a folder")
        if not all(os.access(path, os.W_OK) for path in (nearest, self.path) if path.exists()):
            raise HeadraceError(f"cannot write {self.path}: permission denied")
        self._check_existing()

    def _check_existing(self) -> None:
        if self.mode in ("create", "error") and self.path.exists():
            raise HeadraceError(
                f"{self.path} exists already", "Set write_mode to overwrite or append to use it."
            )
        if self.schema is not None:
            self.writer.check(self.schema, self._existing)

    @property
    def target(self) -> str:
        return str(self.path.resolve())

    @property
    def _existing(self) -> Path | None:
        extends = self.mode == "append" and self.path.exists() and self.path.stat().st_size
        return self.path if extends else None

    @contextmanager
    def stage(self) -> Iterator[Write]:
        with self._turn(), replacing(self.path, if_unchanged=self.mode != "overwrite") as draft:
            self._check_existing()
            yield lambda rows: self.writer.write(rows, draft, self._existing)

    def _turn(self) -> ExitStack:
        """Runs that append take turns. Without a lock, the later of two fails instead."""
        held = ExitStack()
        if self.mode == "append":
            from filelock import FileLock  # noqa: PLC0415 - slow to import, and seldom needed

            name = hashlib.sha256(os.fsencode(self.target)).hexdigest()[:32]
            with suppress(OSError):
                held.enter_context(FileLock(self.locks / name))
        return held


def cannot_append(path: Path, theirs: list[str], ours: list[str]) -> HeadraceError:
    return HeadraceError(
        f"cannot append to {path}: its columns are different",
        f"The file has: {listed(theirs)}\nThese rows have: {listed(ours)}",
    )
