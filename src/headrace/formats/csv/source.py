"""A CSV file as a source."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import polars as pl

from headrace.engines.frames import dtype_of
from headrace.errors import HeadraceError
from headrace.formats.atomic import replacing
from headrace.formats.csv.inference import infer, is_blank
from headrace.formats.csv.readings import readings
from headrace.formats.csv.table import CsvOptions, Table, find_table
from headrace.formats.versions import FileVersion
from headrace.plan.schema import Schema
from headrace.plan.types import STRING

MAX_COLUMNS = 20_000
# Raise this when detection changes, so that what an earlier version remembered is not used.
_DETECTION = 1


@dataclass(frozen=True)
class Layout:
    """All that was detected in one version of a file."""

    table: Table
    # For each column, the position of its cells as text, and its reading or None.
    columns: dict[str, tuple[str, str | None]]
    has_blank_rows: bool
    notes: list[str]


@dataclass(frozen=True)
class CsvSource:
    path: Path
    options: CsvOptions
    layout: Layout
    file: FileVersion
    parquet_file: Path | None = None

    @property
    def version(self) -> object:
        return self.file.settled(), self.options

    @property
    def schema(self) -> Schema:
        columns = self.layout.columns.items()
        return Schema({name: readings()[r].type if r else STRING for name, (_, r) in columns})

    @property
    def detected(self) -> dict[str, str]:
        """The settings that were found and not given, as they can be pinned."""
        table = self.layout.table
        found = {"encoding": table.encoding, "separator": table.separator}
        for _, name in self.layout.columns.values():
            if name and (choice := readings()[name].choice):
                found.setdefault(*choice)
        return {name: value for name, value in found.items() if not getattr(self.options, name)}

    def scan(self) -> pl.LazyFrame:
        layout = self.layout
        dtypes = _text_dtypes(layout.table)
        columns = []
        for key, name in layout.columns.values():
            reading = readings()[name] if name else None
            if reading and reading.native and not layout.has_blank_rows:
                dtypes[key], reading = dtype_of(reading.type), None
            columns.append(reading.parse(key).alias(key) if reading else pl.col(key))
        cells = layout.table.scan(self.path, dtypes, self.options.null_values)
        rows = cells.filter(~is_blank()) if layout.has_blank_rows else cells
        return rows.with_columns(columns).select(key for key, _ in layout.columns.values())


def open_csv(
    path: Path, options: CsvOptions, cache: Path, warn: Callable[[str], None]
) -> CsvSource:
    file = FileVersion.of(path)
    version = [_DETECTION, file.size, file.modified, file.changed, file.inode]
    key = hashlib.sha256(repr((path.resolve(), options)).encode()).hexdigest()
    memory = cache / "csv" / f"{key[:32]}.json"
    layout = _recalled(memory, version)
    if layout is None:
        layout = _detect(path, options)
        with suppress(OSError), replacing(memory) as draft:
            draft.write(json.dumps([version, asdict(layout)]).encode())
    for note in layout.notes:
        warn(f"{path.name}: {note}")
    return CsvSource(path, options, layout, file)


def _recalled(memory: Path, version: list[int]) -> Layout | None:
    with suppress(OSError, ValueError):
        then, layout = json.loads(memory.read_text())
        if then == version:
            return Layout(**layout | {"table": Table(**layout["table"])})
    return None


def _text_dtypes(table: Table) -> dict[str, pl.DataType]:
    return {str(position): pl.String() for position in range(len(table.header))}


def _detect(path: Path, options: CsvOptions) -> Layout:
    notes: list[str] = []
    table = find_table(path, options, notes)
    if len(table.header) > MAX_COLUMNS:
        raise HeadraceError(f"{path.name} has more than {MAX_COLUMNS:,} columns")
    if table.regular:
        with suppress(pl.exceptions.PolarsError):
            layout = _typed(path, table, options, list(notes))
            if not (layout.has_blank_rows and len(table.header) == 1):
                return layout
    # The slower reader either makes sense of the file, or names the line that has none.
    return _typed(path, replace(table, regular=False), options, notes)


def _typed(path: Path, table: Table, options: CsvOptions, notes: list[str]) -> Layout:
    names = _names(table.header, notes)
    cells = table.scan(path, _text_dtypes(table), options.null_values)
    unnamed = {key for key in names if options.has_header and not table.header[int(key)]}
    as_text = {k for k, n in names.items() if not options.infer_types or n in options.text_columns}
    typed = {key: name for key, name in names.items() if key in unnamed or key not in as_text}
    found, has_blank_rows = infer(cells, typed, options, table.separator, notes)
    columns = {}
    for key, name in names.items():
        if key in unnamed and found[key] == "empty":
            continue
        if key in unnamed:
            notes.append(
                f'column {int(key) + 1} has no name in the header, so it is called "{name}"'
            )
        columns[name] = (key, None if key in as_text else found[key])
    return Layout(table, columns, has_blank_rows and (table.regular or len(names) > 1), notes)


def _names(header: list[str], notes: list[str]) -> dict[str, str]:
    """A name of its own for each position."""
    taken, used, names = set(header), set(), {}
    for position, cell in enumerate(header):
        name = cell
        if not cell or cell in used:
            number = 2 if cell else position + 1
            while (name := f"{cell or 'column'}_{number}") in taken:
                number += 1
            taken.add(name)
        if cell in used and cell:
            notes.append(
                f'the header has "{cell}" again in column {position + 1}, so that is "{name}"'
            )
        used.add(cell)
        names[str(position)] = name
    return names
