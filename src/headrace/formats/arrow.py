"""Arrow IPC files and streams, and Avro."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

import polars as pl

from headrace.engines.frames import schema_of
from headrace.errors import HeadraceError
from headrace.formats.memory import remembered
from headrace.formats.unpacking import unpacked
from headrace.formats.versions import FileVersion
from headrace.plan.schema import Schema

COPY = "rows.arrow"


@dataclass(frozen=True)
class ArrowSource:
    """An IPC file: the user's own, or a copy of the rows of a file that cannot be scanned."""

    path: Path
    schema: Schema
    file: FileVersion
    parquet_file: Path | None = None

    @property
    def version(self) -> object:
        return self.file.settled(), self.path

    def scan(self) -> pl.LazyFrame:
        return _scan(self.path)


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_ipc(path, glob=False, hive_partitioning=False)


def arrow_source(path: Path, file: FileVersion) -> ArrowSource:
    if not (dtypes := _scan(path).collect_schema()):
        raise HeadraceError(f"{file.path.name} has no columns")
    return ArrowSource(path, schema_of(dtypes), file)


def open_arrow(file: FileVersion, cache: Path) -> ArrowSource:
    """Either kind goes by either name, so its first bytes decide."""
    with (path := unpacked(file, cache)).open("rb") as data:
        is_stream = data.read(6) != b"ARROW1"
    with _reading(file, "Arrow"):
        return _copied(file, _read_stream, cache) if is_stream else arrow_source(path, file)


def _read_stream(data: BinaryIO) -> pl.DataFrame:
    """Polars' own reader drops a batch that is cut short, in silence."""
    pyarrow = import_module("pyarrow")
    try:
        return pl.DataFrame(pyarrow.ipc.open_stream(data).read_all())
    except (pyarrow.ArrowException, OSError) as error:
        raise pl.exceptions.ComputeError(str(error)) from None


def open_avro(file: FileVersion, cache: Path) -> ArrowSource:
    with _reading(file, "Avro"):
        return _copied(file, pl.read_avro, cache)


def _copied(file: FileVersion, read: Callable[..., pl.DataFrame], cache: Path) -> ArrowSource:
    def copy(folder: Path) -> int:
        with unpacked(file, cache).open("rb") as data:
            rows = read(data)
        rows.write_ipc(folder / COPY)
        return rows.height

    _, folder = remembered(file, read.__name__, cache, int, copy)
    return arrow_source(folder / COPY, file)


@contextmanager
def _reading(file: FileVersion, format: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = str(error).partition("\n")[0]
        raise HeadraceError(f"cannot read {file.path.name} as {format}: {reason}") from None
