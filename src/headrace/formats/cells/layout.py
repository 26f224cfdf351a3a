"""Working out all that is needed to read a table of cells."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import polars as pl

from headrace.formats.cells import advice
from headrace.formats.cells.inference import (
    SAMPLE_ROWS,
    Candidate,
    candidate,
    check_all_rows,
    proven_mark,
)
from headrace.formats.cells.readings import reading_named
from headrace.formats.cells.regular import MOST_PROVEN_COLUMNS, Regular, swallowed_rows
from headrace.formats.cells.table import Record, Table, column_names
from headrace.formats.cells.tidy import Unfit, write_tidy
from headrace.formats.doubts import Note
from headrace.formats.opened import rejecting
from headrace.formats.options import Options
from headrace.plan.types import STRING

COPY = "tidy.csv"


@dataclass(frozen=True)
class Layout:
    """All that was found in one version of a file."""

    regular: Regular
    is_copied: bool
    # For each column, the position of its cells as text, and its reading or None.
    columns: dict[str, tuple[str, str | None]]
    has_blank_rows: bool
    detected: dict[str, Any]
    notes: list[Note]


@dataclass(frozen=True)
class Grid:
    """A table, found in a text file or a sheet."""

    # As in "orders.csv" and "line".
    place: str
    unit: str
    table: Table
    # Those between the header and the footer, afresh on each call.
    records: Callable[[], Iterator[Record]]
    # Those that it ends with and that seem not to be data.
    footer: Sequence[Record]
    separator: str | None = None
    # The file itself, if it may be regular.
    original: tuple[Path, Regular] | None = None
    # The readings of columns whose cells all have one type already, with None for text.
    known: Mapping[str, str | None] = field(default_factory=dict)
    # The decimal mark if no column shows it.
    presumed_mark: str | None = None
    # The decimal mark of columns whose number cells were spelled with it, and so is not in doubt.
    marks: Mapping[str, Literal[".", ","]] = field(default_factory=dict)


def is_blank() -> pl.Expr:
    return pl.all_horizontal(
        pl.exclude("0").is_null(), pl.col("0").str.strip_chars().fill_null("") == ""
    )


def lay_out(grid: Grid, options: Options, folder: Path) -> Layout:
    if grid.original and not options.skip_footer:
        # A line with too many fields is named by the slower reader below.
        with suppress(pl.exceptions.PolarsError):
            survey = _Survey(grid, options, *grid.original)
            if survey.check(is_sound=False) and not survey.unfit():
                return survey.layout(is_copied=False)
    unfit: list[Unfit] = []
    while True:
        width = len(grid.table.header)
        with rejecting(f"{grid.place}, {grid.unit}", folder, options.rejects) as rejects:
            notes = write_tidy(grid.records(), width, unfit, folder / COPY, rejects)
        survey = _Survey(grid, options, folder / COPY, Regular(width), notes)
        survey.check(is_sound=True)
        if unfit or not (unfit := survey.unfit()):
            return survey.layout(is_copied=True)


class _Survey:
    """A look at every cell of a regular file."""

    def __init__(
        self,
        grid: Grid,
        options: Options,
        path: Path,
        regular: Regular,
        notes: list[Note] | None = None,
    ) -> None:
        self.grid, self.options, self.path, self.regular = grid, options, path, regular
        self.notes, self.has_blank_rows = notes or [], False
        self.names = column_names(grid.table.header, self.notes)
        self.cells = regular.scan(path, options.null_values)
        self.sample = self.cells.head(SAMPLE_ROWS).collect().to_dict(as_series=False)
        self.unnamed = {
            key for key in self.names if options.has_header and not grid.table.header[int(key)]
        }
        self.columns = {
            key: candidate(name, self.sample[key], self._options_for(key))
            for key, name in self.names.items()
            if key in self.unnamed or not (self._is_text(key) or self._is_known(key))
        }

    def _options_for(self, key: str) -> Options:
        mark = self.options.decimal_mark or self.grid.marks.get(key)
        types = {} if self._is_text(key) else self.options.types
        return replace(self.options, types=types, decimal_mark=mark)

    def _is_text(self, key: str) -> bool:
        wanted = self.options.types.get(self.names[key])
        return wanted == STRING if wanted else not self.options.infer_types

    def _is_known(self, key: str) -> bool:
        return key in self.grid.known and self.names[key] not in self.options.types

    def check(self, is_sound: bool) -> bool:
        """Whether the file is regular. If so, the columns' readings then hold for all rows."""
        questions = []
        if not self._prove():
            regular, path = self.regular, self.path
            is_multiline = is_sound or not regular.is_sound(path, multiline=False)
            if is_multiline and not (is_sound or regular.is_sound(path, multiline=True)):
                return False
            self.regular = replace(regular, has_empty_quotes=regular.holds_empty_quotes(path))
            # Reading every column also brings out lines with too many fields.
            questions = [is_blank().any()]
            if is_multiline and self.grid.separator and 2 < regular.width <= MOST_PROVEN_COLUMNS:
                questions.append(swallowed_rows(regular.width, self.grid.separator))
        has_blank_rows, *swallowed = check_all_rows(self.cells, self.columns, questions) or [False]
        self.has_blank_rows = bool(has_blank_rows) and not is_sound
        if any(swallowed):
            self.notes.append(advice.swallowed_rows(str(swallowed[0])))
        return not (self.has_blank_rows and self.regular.width == 1)

    def _prove(self) -> bool:
        """The quick way, for a file whose every row is like its first ones."""
        filled = [
            key for key, texts in self.sample.items() if all(t and t[0].strip() for t in texts)
        ]
        if self.regular.width > MOST_PROVEN_COLUMNS or not filled or self.options.null_values:
            return False
        best = {key: column.possible[0] for key, column in self.columns.items() if column.possible}
        shapes = {
            key: reading_named(name).proof
            for key, name in best.items()
            if not self.columns[key].missing_mark
        }
        with self.path.open("rb") as file:
            expects_quotes = self.regular.quote.encode() * 2 in file.read(2**16)
        regular = replace(self.regular, has_empty_quotes=expects_quotes)
        if not regular.fits(self.path, [shapes.get(key) for key in self.names], int(filled[0])):
            return False
        self.regular = regular
        for key, shape in shapes.items():
            if shape is not None:
                self.columns[key].confirmed.add(best[key])
        return True

    def unfit(self) -> list[Unfit]:
        """The columns with values that are not of the type that they were given."""
        keys = [key for key, c in self.columns.items() if c.wanted and not c.possible]
        if not keys:
            return []
        row = self.cells.select(self.columns[key].unfit_texts(key) for key in keys).collect().row(0)
        return [
            Unfit(int(key), self.names[key], self.options.types[self.names[key]], set(texts))
            for key, texts in zip(keys, row, strict=True)
        ]

    def layout(self, is_copied: bool) -> Layout:
        mark = proven_mark(self.columns.values(), self.grid.presumed_mark)
        firsts = [texts[0] or "" for texts in self.sample.values() if texts]
        second_header = advice.more_header(firsts, self.columns.values(), self.options)
        self.notes += [advice.footer(self.grid.footer)] if self.grid.footer else []
        chosen = {}
        for key, name in self.names.items():
            if key in self.unnamed:
                if (
                    self.columns[key].possible[:1] == ["empty"]
                    and not self.columns[key].missing_mark
                ):
                    continue
                message = (
                    f'column {int(key) + 1} has no name in the header, so it is called "{name}"'
                )
                self.notes.append(Note(message))
            chosen[key] = (
                None if self._is_text(key) else self._reading(key, mark, not second_header)
            )
        self.notes += (
            [second_header]
            if second_header
            else advice.no_header(self.grid.table, chosen, self.options)
        )
        choices = (
            reading_named(n).choice for key, n in chosen.items() if n and not self._is_known(key)
        )
        detected = dict(reversed([choice for choice in choices if choice]))
        columns = {self.names[key]: (key, reading) for key, reading in chosen.items()}
        return Layout(self.regular, is_copied, columns, self.has_blank_rows, detected, self.notes)

    def _reading(self, key: str, mark: str | None, advises: bool) -> str | None:
        name, texts = self.names[key], [text for text in self.sample[key] if text]
        if self._is_known(key):
            reading = self.grid.known[key]
            self.notes += [] if reading else advice.stored_as_text(name, texts)
        else:
            reading = self._inferred(self.columns[key], mark, advises)
        if reading and name not in self.options.types:
            if (found := reading_named(reading)).type.is_number:
                self.notes += advice.dates_as_numbers(name, texts, found.type)
            elif "%y" in reading:
                self.notes += advice.far_years(name, texts, found)
        return reading

    def _inferred(self, column: Candidate, mark: str | None, advises: bool) -> str | None:
        found = column.choose(self.options, mark, self.grid.separator in (None, ";"))
        if len(found) == 1:
            return found[0]
        if column.wanted:
            raise advice.undecided(column, found, self.options).of(self.grid.place)
        if found:
            self.notes.append(advice.ambiguity(column, found[0]))
        elif advises and not any(column.misfit in record.filled for record in self.grid.footer):
            self.notes += advice.why_text(column)
        return None
