"""Writing Arrow IPC, as a file or as a stream."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from headrace.engines.frames import schema_of
from headrace.errors import HeadraceError
from headrace.formats.sink import check_same_columns
from headrace.plan.protocols import Write
from headrace.plan.schema import Schema


@dataclass(frozen=True)
class IpcWriter:
    stream: bool

    def check(self, schema: Schema, existing: Path | None) -> None:
        if existing:
            with self._reading(existing) as (theirs, _):
                columns = schema_of(pl.DataFrame(theirs.empty_table()).schema)
            check_same_columns(existing, columns, schema)

    @contextmanager
    def writing(self, draft: BinaryIO, existing: Path | None) -> Iterator[Write]:
        def write(rows: pl.LazyFrame) -> pl.LazyFrame:
            ipc = import_module("pyarrow.ipc")
            schema = _arrow(pl.DataFrame(schema=rows.collect_schema())).schema
            start = ipc.new_stream if self.stream else ipc.new_file
            writer = ending.enter_context(start(draft, schema))
            if existing:
                with self._reading(existing) as (_, batches):
                    for batch in batches:
                        writer.write(batch.cast(schema))
            return rows.sink_batches(lambda batch: writer.write(_arrow(batch)), lazy=True)

        with ExitStack() as ending:
            yield write

    @contextmanager
    def _reading(self, path: Path) -> Iterator[tuple[Any, Iterator[Any]]]:
        """The Arrow schema and the batches."""
        # By name, as it is slow to import.
        arrow = import_module("pyarrow")
        try:
            with path.open("rb") as file:
                if self.stream:
                    reader = arrow.ipc.open_stream(file)
                    yield reader.schema, reader
                else:
                    reader = arrow.ipc.open_file(file)
                    yield reader.schema, map(reader.get_batch, range(reader.num_record_batches))
        except (arrow.ArrowException, pl.exceptions.PolarsError) as error:
            raise HeadraceError(f"cannot append to {path}: {error}") from None


def _arrow(batch: pl.DataFrame) -> Any:
    # Many readers do not know the newer layouts of text.
    return batch.to_arrow(compat_level=pl.CompatLevel.oldest())
