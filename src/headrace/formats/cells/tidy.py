"""Copying a table's rows into regular CSV, and setting aside those that cannot be read."""

import csv
from collections.abc import Container, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from headrace.errors import shortened
from headrace.formats.cells.table import Record
from headrace.formats.doubts import Choice, Note
from headrace.formats.opened import Rejects
from headrace.plan.types import Type


class Unfit(NamedTuple):
    """The values of a column that are not of the type that the user gave it."""

    position: int
    name: str
    type: Type
    texts: Container[str]


def write_tidy(
    records: Iterable[Record], width: int, unfit: Sequence[Unfit], copy: Path, rejects: Rejects
) -> list[Note]:
    notes: list[Note] = []
    empty_lines = 0
    with copy.open("w", encoding="utf-8", newline="") as file:
        # After a line that is skipped, a first cell cannot be taken for a byte-order mark.
        file.write("\n")
        write = csv.writer(file).writerow
        for record in records:
            cells = record.cells
            if record.is_stray or len(cells) > width or unfit:
                if not _is_readable(record, width, unfit, rejects):
                    continue
                if record.is_stray and not notes:
                    notes.append(_stray_note(record, rejects.place.rpartition(" ")[2]))
                cells = cells[:width]
            if any(map(str.strip, cells)) or (width == 1 and cells):
                # In a table of one column, an empty line before another row is an empty cell.
                file.write('""\n' * empty_lines)
                empty_lines = 0
                write(cells)
            elif width == 1:
                empty_lines += 1
    return notes + rejects.notes


def _is_readable(record: Record, width: int, unfit: Sequence[Unfit], rejects: Rejects) -> bool:
    line, cells = record.first_line, record.cells
    if record.is_stray and not record.extent <= width <= len(cells):
        hint = 'Mend that line, or set quote to "" if quotes mean nothing in this file.'
        choice = Choice("Quotes mean nothing", {"quote": ""})
        rejects.add(line, "a quote opens a value but does not close it", record.text, hint, choice)
        return False
    if len(cells) > width and record.extent > width:
        hint = (
            "A value that holds the separator needs quotes around it. If the wrong line "
            "was taken for the header, set skip_rows; if the wrong mark, set separator."
        )
        reason = f"{record.extent} fields, but the table has {width} column{'s' * (width > 1)}"
        single = [Choice("It has one column", {"separator": "\t"})] * (width == 1)
        rejects.add(line, reason, record.text, hint, *single)
        return False
    for column in unfit:
        if column.position < len(cells) and (text := cells[column.position]) in column.texts:
            reason = f'column "{column.name}" is {column.type}, but holds "{shortened(text)}"'
            hint = "If that stands for a missing value, list it in null_values."
            choice = Choice(f"Read {shortened(text, 20)} as empty", {"null_values": [text]})
            rejects.add(line, reason, record.text or "\t".join(cells), hint, choice)
            return False
    return True


def _stray_note(record: Record, unit: str) -> Note:
    return Note(
        f"{unit} {record.first_line} has stray quotes, which were kept as part of the value: "
        + shortened(record.text.strip()),
        "Other lines may have some too. Inside quotes, a quote should be written twice.",
    )
