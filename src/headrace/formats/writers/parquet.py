"""Writing Parquet."""

from pathlib import Path
from typing import BinaryIO

import polars as pl

from headrace.engines.frames import dtype_of
from headrace.formats.parquet import open_parquet
from headrace.formats.sink import cannot_append
from headrace.plan.schema import Schema


class ParquetWriter:
    def check(self, schema: Schema, existing: Path | None) -> None:
        if existing is None:
            return
        theirs, ours = (
            [f"{name} ({type})" for name, type in columns.items()]
            for columns in (open_parquet(existing).schema, schema)
        )
        if theirs != ours:
            raise cannot_append(existing, theirs, ours)

    def write(self, rows: pl.LazyFrame, draft: BinaryIO, existing: Path | None) -> pl.LazyFrame:
        if existing:
            types = open_parquet(existing).schema.values()
            before = (
                open_parquet(existing)
                .scan()
                .select(pl.nth(at).cast(dtype_of(t)) for at, t in enumerate(types))
            )
            rows = pl.concat([before, rows])
        return rows.sink_parquet(draft, lazy=True)
