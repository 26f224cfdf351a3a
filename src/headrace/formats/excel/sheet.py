"""A sheet as a table of cells. Its values become text that reads back as exactly those values."""

import datetime as dt
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, Literal

from headrace.formats.cells.advice import DATELIKE
from headrace.formats.cells.layout import Grid
from headrace.formats.cells.table import SAMPLE_RECORDS, Record, find_table, footer_of
from headrace.formats.doubts import Note
from headrace.formats.excel.references import Area, parse_area, reference
from headrace.formats.excel.workbook import Sheet
from headrace.formats.options import Options

# A spreadsheet keeps 15 digits, so a larger number is not surely a whole one.
_LARGEST_INT = 10**15
# The reader leaves a duration in an ods file as this text, if it is not a time of day.
_ODS_DURATION = re.compile(r"(-?)PT([0-9]+)H([0-9]{2})M([0-9.]+)S")
_DECIMAL_COMMA = re.compile(r"\s*-?[0-9.]+,(?:[0-9]{1,2}|[0-9]{4,})\s*")


def _number(value: float) -> str:
    return (
        str(int(value)) if -_LARGEST_INT < value < _LARGEST_INT and not value % 1 else repr(value)
    )


def _duration(value: dt.timedelta) -> str:
    hours, rest = divmod(abs(value), dt.timedelta(hours=1))
    return f"{'-' * (value.days < 0)}{hours}:{str(rest).partition(':')[2]}"


_SPELLINGS: dict[type, Callable[[Any], str]] = {
    float: _number,
    bool: lambda value: "TRUE" if value else "FALSE",
    dt.timedelta: _duration,
}


def grid_of(place: str, sheet: Sheet, options: Options, notes: list[Note]) -> Grid:
    area = parse_area(options.range) if options.range else Area()
    left, right = (max(at - sheet.first_column, 0) for at in (area.left, area.right + 1))
    top = area.top + (options.skip_rows or 0)
    rows = (
        [row[left:right] for row in sheet.rows[: area.bottom + 1]] if options.range else sheet.rows
    )
    spellings = _SPELLINGS
    if options.decimal_mark == ",":
        spellings = spellings | {float: lambda value: _number(value).replace(".", ",")}

    def records(start: int) -> Iterator[Record]:
        for line, row in enumerate(islice(rows, start, None), start + 1):
            cells = [v if type(v) is str else spellings.get(type(v), str)(v) for v in row]
            yield Record(line, line, cells)

    table = find_table(place, "row", records(top), options, notes)
    start, end = table.lines_before_rows, _end(rows, options.skip_footer or 0)
    may_have_footer = options.skip_footer is None and area.bottom >= len(sheet.rows)
    last = list(islice(records(max(start, end - SAMPLE_RECORDS)), SAMPLE_RECORDS * may_have_footer))
    notes += _merge_notes(sheet.merged, Area(start, area.left, end - 1, area.right))
    known, marks = {}, {}
    for at in range(len(table.header)):
        values = _filled(rows[start:end], at, options.null_values)
        kinds = set(map(type, values))
        if reading := _reading(kinds, values, options):
            known[str(at)] = None if reading == "text" else reading
        if any(type(value) is float and value % 1 for value in values):
            marks[str(at)] = _mark(rows[start:end], at, options)
    rows = rows[:end]
    return Grid(
        place,
        "row",
        table,
        lambda: records(start),
        footer_of(last, table),
        known=known,
        presumed_mark="." if "." in map(marks.get, marks.keys() - known.keys()) else None,
        marks=marks,
    )


def _end(rows: list[list[Any]], footer: int) -> int:
    """How many rows there are up to the last that holds something and is not part of the footer."""
    ends = (at for at in range(len(rows), 0, -1) if any(str(v).strip() for v in rows[at - 1]))
    return next(islice(ends, footer, None), 0)


def _filled(rows: list[list[Any]], column: int, null_values: Sequence[str]) -> list[Any]:
    """A column's values. Durations that were left as text are mended in the rows."""
    values = []
    for row in rows:
        if type(value := row[column]) is str:
            if not value or value in null_values:
                continue
            if value.endswith("S") and (match := _ODS_DURATION.fullmatch(value)):
                hours, minutes, seconds = map(float, match.groups()[1:])
                value = dt.timedelta(hours=hours, minutes=minutes, seconds=seconds)
                value = row[column] = -value if match[1] else value
        values.append(value)
    return values


def _mark(rows: list[list[Any]], column: int, options: Options) -> Literal[".", ","]:
    """Where text in a column has decimal commas, its number cells are given them too."""
    texts = (row[column] for row in rows if type(row[column]) is str)
    if options.decimal_mark or not any(map(_DECIMAL_COMMA.fullmatch, texts)):
        return options.decimal_mark or "."
    for row in rows:
        if type(row[column]) is float:
            row[column] = _number(row[column]).replace(".", ",")
    return ","


def _reading(kinds: set[type], values: list[Any], options: Options) -> str | None:
    """For a column whose cells agree. The others are typed as in a text file."""
    if not kinds:
        return None
    if kinds <= {int, float}:
        if all(-_LARGEST_INT < value < _LARGEST_INT and not value % 1 for value in values):
            return "int"
        return "float ," if options.decimal_mark == "," else "float"
    if dt.timedelta in kinds and kinds <= {dt.timedelta, dt.time}:
        return "duration|hours"
    # Digits in a text cell may well be a code, but a date is only ever a date.
    is_text = kinds == {str} and not all(
        DATELIKE.fullmatch(v.strip()) for v in values[:SAMPLE_RECORDS]
    )
    return "text" if is_text else None


def _merge_notes(merged: Sequence[Area], rows: Area) -> list[Note]:
    tall = (
        area
        for area in merged
        if rows.top <= area.top < min(area.bottom, rows.bottom)
        and rows.left <= area.left <= rows.right
    )
    return [
        Note(
            f"cells {reference(area.top, area.left)}:{reference(area.bottom, area.right)} are "
            "merged, so only the first has the value",
            "A fill_down node gives it to the rows below.",
        )
        for area in sorted(tall)[:1]
    ]
