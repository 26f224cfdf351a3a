"""The rows of one tab. They wait on disk until all are known, as the widths are written first."""

import io
from collections.abc import Iterator
from typing import IO

import polars as pl

from headrace.errors import HeadraceError, shortened
from headrace.formats.excel.references import column_letters, reference
from headrace.formats.sink import cannot_hold
from headrace.formats.writers.excel.cells import (
    MAX_TEXT,
    Calendar,
    Cells,
    text_cell,
    text_length,
)
from headrace.formats.writers.excel.styles import Styles
from headrace.formats.writers.moments import check_spellable
from headrace.plan.schema import Schema
from headrace.plan.types import BINARY

# One more is the header.
MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
_CELLS_AT_ONCE = 200_000


def check_columns(schema: Schema) -> Iterator[str]:
    """Refuses what no tab can hold, and gives warnings."""
    if len(schema) > MAX_COLUMNS:
        raise HeadraceError(
            f"an Excel tab holds {MAX_COLUMNS:,} columns, and there are {len(schema):,}",
            "Select fewer, or write CSV or Parquet.",
        )
    for name, type in schema.items():
        if type.is_nested or type == BINARY:
            raise cannot_hold("Excel", name, type, "Unnest or drop" if type.is_nested else "Drop")
        if len(name.encode("utf-16-le")) > 2 * MAX_TEXT:
            raise HeadraceError(f'the name "{shortened(name)}" is too long for an Excel cell')
        if type.zone:
            yield (
                f'the column "{name}" is written as text with its offset: Excel has no time zones'
                "\n  For real dates, change its type to datetime first."
            )


class Tab:
    def __init__(self, name: str, schema: Schema, calendar: Calendar, spool: IO[bytes]) -> None:
        self.name, self.names, self.height = name, list(schema), 0
        self.is_complete = False
        self._columns = [Cells(n, t, at, calendar) for at, (n, t) in enumerate(schema.items())]
        self._found: list[dict[str, int]] = [{} for _ in schema]
        self._spool = spool
        self._sizes: list[int] = []

    def write(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        def keep(batch: pl.DataFrame) -> None:
            batch.write_ipc(packed := io.BytesIO(), compression="lz4")
            self._sizes.append(self._spool.write(packed.getbuffer()))
            self.height += batch.height

        numbered = rows.select(pl.nth(at).alias(str(at)) for at in range(len(self.names)))
        size = max(_CELLS_AT_ONCE // len(self.names), 200)
        return numbered.head(MAX_ROWS + 1).sink_batches(keep, chunk_size=size, lazy=True)

    def complete(self) -> list[str]:
        """Looks the rows over, refuses what does not fit, and gives warnings."""
        if self.height > MAX_ROWS:
            raise HeadraceError(
                f"an Excel tab holds {MAX_ROWS:,} rows under its header, and there are more",
                "Filter or group the rows, or write CSV or Parquet.",
            )
        columns = list(zip(self._columns, self._found, strict=True))
        wanted = [(found, *item) for cells, found in columns for item in cells.measures().items()]
        greatest = [measure.max().alias(str(at)) for at, (*_, measure) in enumerate(wanted)]
        for batch in self._batches() if wanted else ():
            check_spellable(self.names, batch.drop("row"))
            for (found, key, _), value in zip(wanted, batch.select(greatest).row(0), strict=True):
                found[key] = max(found.get(key, 0), int(value or 0))
            for cells, found in columns:
                if found.get("length", 0) > MAX_TEXT:
                    raise _too_long(cells, batch)
        self.is_complete = True
        return [warning for cells, found in columns for warning in cells.warnings(found)]

    @property
    def last_cell(self) -> str:
        return reference(self.height, len(self.names) - 1)

    @property
    def most_bytes(self) -> int:
        # An escape takes up to seven bytes for one.
        return (self.height + 1) * sum(150 + 7 * found.get("bytes", 0) for found in self._found)

    def xml(self, styles: Styles) -> Iterator[bytes]:
        """The widths and the cells. Their styles are added at once, the rest is made on demand."""
        columns = list(zip(self._columns, self._found, strict=True))
        widths = "".join(
            f'<col min="{at}" max="{at}" width="{cells.width(found)}" customWidth="1"/>'
            for at, (cells, found) in enumerate(columns, 1)
        )
        names = pl.DataFrame(
            {"name": self.names, "at": map(column_letters, range(len(self.names)))}
        )
        heading = text_cell(pl.col("name"), styles.of("@", bold=True))
        header = names.select(pl.concat_str(pl.lit('<c r="'), "at", pl.lit("1"), *heading))
        row = pl.col("row")
        parts = [cells.xml(found, row, styles) for cells, found in columns]
        line = pl.concat_str(
            pl.lit('<row r="'), row, pl.lit('">'), *parts, pl.lit("</row>"), ignore_nulls=True
        )

        def blocks() -> Iterator[bytes]:
            start = (
                f'<cols>{widths}</cols><sheetData><row r="1">{"".join(header.to_series())}</row>'
            )
            yield start.encode()
            for batch in self._batches():
                lines = batch.with_columns(row.cast(pl.String)).select(line)
                yield "".join(lines.to_series().to_list()).encode()
            yield b"</sheetData>"

        return blocks()

    def _batches(self) -> Iterator[pl.DataFrame]:
        """Each with the numbers that its rows have on the tab."""
        self._spool.seek(0)
        row = 2
        for size in self._sizes:
            batch = pl.read_ipc(self._spool.read(size))
            yield batch.with_row_index("row", row)
            row += batch.height


def _too_long(cells: Cells, batch: pl.DataFrame) -> HeadraceError:
    long = batch.select("row", cells.value, length=text_length(cells.value))
    row, text, length = long.filter(pl.col("length") > MAX_TEXT).row(0)
    return HeadraceError(
        f'an Excel cell holds {MAX_TEXT:,} characters, and the column "{cells.name}" has '
        f'{length:,} in row {row - 1:,}: "{shortened(text, 30)}"',
        "Shorten it with left(), or write CSV or Parquet.",
    )
