"""CSV and its kin."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from headrace.formats.cells.layout import Grid, Layout, lay_out
from headrace.formats.cells.regular import Regular
from headrace.formats.cells.source import opened
from headrace.formats.cells.table import Record, find_table, footer_of
from headrace.formats.csv.dialect import find_dialect
from headrace.formats.doubts import Note
from headrace.formats.memory import remembered
from headrace.formats.opened import Opened
from headrace.formats.options import Options
from headrace.formats.text import Text, open_text
from headrace.formats.versions import FileVersion


def open_csv(file: FileVersion, options: Options, cache: Path) -> Opened:
    text = open_text(file, options.encoding, cache)
    layout, folder = remembered(
        file, options, cache, Layout, lambda to: _detect(file.path.name, text, options, to)
    )
    return opened(text.path, layout, folder, options)


def _detect(name: str, text: Text, options: Options, folder: Path) -> Layout:
    notes: list[Note] = list(text.notes)
    dialect, skip = find_dialect(name, text.path, options, notes)
    table = find_table(name, "line", dialect.records(text.path, skip), options, notes)
    before, separator = table.lines_before_rows, dialect.separator
    last = dialect.last_records(text.path, before) if options.skip_footer is None else []
    regular = Regular(len(table.header), separator, dialect.quote, before)
    grid = Grid(
        name,
        "line",
        table,
        lambda: _without_last(dialect.records(text.path, before), options.skip_footer or 0),
        footer_of(last, table),
        separator,
        (text.path, regular) if dialect.may_be_regular else None,
        # A file with commas between its fields has points in its numbers; semicolons prove nothing.
        presumed_mark="." if separator == "," else None,
    )
    layout = lay_out(grid, options, folder)
    detected = {"encoding": text.encoding, "separator": separator, **table.detected}
    return replace(layout, detected=detected | layout.detected, notes=notes + layout.notes)


def _without_last(records: Iterator[Record], count: int) -> Iterator[Record]:
    """All but the last `count` records that hold something, and the empty ones among those."""
    if not count:
        yield from records
    held: deque[list[Record]] = deque([[]])
    for record in records:
        held[-1].append(record)
        if record.filled:
            held.append([])
            if len(held) > count + 1:
                yield from held.popleft()
