"""What opening a file gives, whatever its format."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from headrace.engines.frames import dtype_of
from headrace.errors import shortened
from headrace.formats.doubts import Choice, Note, Unsettled
from headrace.plan.protocols import Source
from headrace.plan.schema import Schema
from headrace.plan.types import INT, STRING

REJECTED = Schema(line=INT, reason=STRING, text=STRING)
_REJECTED_FILE = "rejected.csv"
REJECTING = Choice("Reject such rows", {"on_error": "reject"})


@dataclass(frozen=True)
class Opened:
    """One table of a file."""

    source: Source
    # The settings that were found and not given, as they can be pinned.
    detected: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[Note] = ()
    # The rows that could not be read, if there are any.
    rejected: Source | None = None
    sheet: str | None = None
    # All that its workbook has.
    sheets: Sequence[str] = ()


@dataclass(frozen=True)
class _RejectedRows:
    # Its folder is named after the version of the file and the settings.
    version: Path
    schema: Schema
    parquet_file: Path | None = None

    def scan(self) -> pl.LazyFrame:
        dtypes = {name: dtype_of(type) for name, type in self.schema.items()}
        return pl.scan_csv(self.version, has_header=False, schema=dtypes, glob=False)


def rejected_in(folder: Path) -> Source | None:
    file = folder / _REJECTED_FILE
    return _RejectedRows(file, REJECTED) if file.exists() and file.stat().st_size else None


@dataclass
class Rejects:
    """Where a row that cannot be read goes: into an error, or by choice to the rejected port."""

    # As in "orders.csv, line".
    place: str
    rows: Any | None
    count: int = 0
    first: str = ""

    def add(self, line: int, reason: str, text: str, hint: str = "", *choices: Choice) -> None:
        text = text.rstrip("\r\n")
        if self.rows is None:
            raise Unsettled(
                f"{self.place} {line}: {reason}: {shortened(text)}",
                f"{hint}\nTo go on without such rows, set on_error to reject.".strip(),
                *choices,
                REJECTING,
            )
        self.rows.writerow([line, reason, text])
        self.count += 1
        self.first = self.first or f"{self.place.rpartition(' ')[2]} {line}: {reason}"

    @property
    def notes(self) -> list[Note]:
        rows = f"{self.count:,} rows were" if self.count > 1 else "1 row was"
        return [Note(f"{rows} sent to the rejected port", f"The first is {self.first}.")][
            : self.count
        ]


@contextmanager
def rejecting(place: str, folder: Path, allowed: bool) -> Iterator[Rejects]:
    with (folder / _REJECTED_FILE).open(
        "w", encoding="utf-8", errors="replace", newline=""
    ) as file:
        yield Rejects(place, csv.writer(file) if allowed else None)
