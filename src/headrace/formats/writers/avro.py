"""Writing Avro. Polars writes only whole files, so each batch's blocks are cut out of one."""

import io
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import polars as pl

from headrace.engines.frames import dtype_of
from headrace.errors import HeadraceError
from headrace.plan.protocols import Write
from headrace.plan.schema import Schema
from headrace.plan.types import Type

# The header and every block end with the same marker of this length.
_MARKER = 16


class AvroWriter:
    def check(self, schema: Schema, existing: Path | None) -> None:
        for name, type in schema.items():
            _check(name, name, type)
        if existing:
            header = _header(pl.Schema({name: dtype_of(type) for name, type in schema.items()}))
            with existing.open("rb") as file:
                start = file.read(len(header))
                file.seek(max(existing.stat().st_size - _MARKER, 0))
                if start != header or file.read() != header[-_MARKER:]:
                    raise HeadraceError(
                        f"cannot append to {existing}: its columns are different, or it is not "
                        "a whole Avro file from Headrace",
                        "Read it, add these rows with a union, and overwrite it.",
                    )

    @contextmanager
    def writing(self, draft: BinaryIO, existing: Path | None) -> Iterator[Write]:
        def write(rows: pl.LazyFrame) -> pl.LazyFrame:
            def add(batch: pl.DataFrame) -> None:
                if batch.height:
                    draft.write(_whole_file(batch)[len(header) :])

            header = _header(rows.collect_schema())
            with existing.open("rb") if existing else io.BytesIO(header) as before:
                shutil.copyfileobj(before, draft)
            return rows.sink_batches(add, lazy=True)

        yield write


def _check(column: str, name: str, type: Type) -> None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise HeadraceError(
            f'Avro cannot hold the name "{name}"' + f' in "{column}"' * (name != column),
            "Rename it with only A to Z, digits and _, and no digit first. Or write Parquet.",
        )
    # Polars can write a decimal, but drops its sign byte: others read 327.68 as -327.68.
    if type.zone or type.kind in ("time", "duration", "decimal"):
        raise HeadraceError(
            f'the column "{column}" cannot be written as Avro: it holds a {type}',
            "Change its type to string, or write Parquet.",
        )
    for field, inner in type.fields:
        _check(column, field, inner)


def _whole_file(rows: pl.DataFrame) -> bytes:
    # With a codec, the header's entries would come in an order that changes from file to file.
    rows.rechunk().write_avro(file := io.BytesIO(), name="row")
    return file.getvalue()


def _header(schema: pl.Schema) -> bytes:
    empty = _whole_file(pl.DataFrame(schema=schema))
    return empty[: empty.index(empty[-_MARKER:]) + _MARKER]
