"""Finding the table among titles and notes, and naming its columns."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile, zip_longest
from typing import NamedTuple

from headrace.errors import HeadraceError
from headrace.formats.cells.inference import is_missing_mark
from headrace.formats.doubts import Choice, Empty, Note
from headrace.formats.options import Options

MAX_COLUMNS = 20_000
SAMPLE_RECORDS = 200
_NUMBER = re.compile(r"\s*[-+]?[0-9][0-9.,/:-]*\s*")
YEAR = re.compile(r"\s*(?:19|20)[0-9]{2}\s*")
_MOST_TITLES = 20
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt):?")


class Record(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]
    # As the file has it.
    text: str = ""
    # Whether its quotes break the rules, so that its cells are a guess, or are missing.
    is_stray: bool = False

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]

    @property
    def extent(self) -> int:
        """How many cells there are up to the last that holds something."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1].strip()), 0)


@dataclass(frozen=True)
class Table:
    # Empty where a column has no name.
    header: list[str]
    lines_before_header: int
    lines_before_rows: int

    @property
    def detected(self) -> dict[str, int]:
        return {"skip_rows": self.lines_before_header} if self.lines_before_header else {}


def find_table(
    place: str, unit: str, records: Iterable[Record], options: Options, notes: list[Note]
) -> Table:
    """`records` start after any lines that the user skips. `unit` is "line" or "row"."""
    sample = list(islice((record for record in records if record.filled), SAMPLE_RECORDS))
    if not sample:
        after = f" after {unit} {options.skip_rows}" if options.skip_rows else ""
        raise Empty(f"{place} is empty{after}")
    width = max(len(record.cells) for record in sample)
    if width > MAX_COLUMNS:
        raise HeadraceError(f"{place} has more than {MAX_COLUMNS:,} columns")
    if not options.has_header:
        return Table([""] * width, sample[0].first_line - 1, sample[0].first_line - 1)
    height = options.header_rows or 1
    is_placed = options.skip_rows is not None or options.range
    titles = 0 if is_placed else _title_count(sample, height) or _prose_count(sample, height)
    rows = sample[titles : titles + height]
    if titles:
        notes.append(_title_note(sample[titles - 1], rows[0], unit, height))
    return Table(_joined(rows), rows[0].first_line - 1, rows[-1].last_line)


def _title_note(above: Record, header: Record, unit: str, height: int) -> Note:
    line = header.first_line
    choices = [Choice(f"Start at {unit} {line}", {"skip_rows": line - 1})]
    hint = f"Set skip_rows to {line - 1} to agree, or to another number of {unit}s."
    if above.last_line == line - 1 and above.extent > 1:
        settings = {"skip_rows": above.first_line - 1, "header_rows": height + 1}
        choices.append(Choice(f"Add {unit} {above.first_line} to the header", settings))
        hint += " For a header of several rows, set header_rows."
    if len(above.cells) >= header.extent:
        choices.append(
            Choice(f"Start at {unit} {above.first_line}", {"skip_rows": above.first_line - 1})
        )
    elif above.first_line == 1 and len(above.cells) == 1 and "\t" not in header.text:
        choices.append(Choice("It has one column", {"separator": "\t", "skip_rows": 0}))
    return Note(
        f"the header was found on {unit} {line}; what is above it was left out", hint, choices
    )


def _has_numbers(record: Record) -> bool:
    """Years do not count, as they often name columns."""
    return any(_NUMBER.fullmatch(cell) and not YEAR.fullmatch(cell) for cell in record.filled)


def _gaps(records: Sequence[Record]) -> list[bool]:
    """Whether an empty line follows each record but the last."""
    return [after.first_line > record.last_line + 1 for record, after in pairwise(records)]


def _words(record: Record) -> int:
    return len(record.filled[0].split())


def _is_header(records: Sequence[Record]) -> bool:
    """Whether the first names every column, and one of those has only numbers or dates."""
    first, *below = records
    if _has_numbers(first) or len(first.filled) < first.extent:
        return False
    columns = zip_longest(*(record.cells for record in below[:_MOST_TITLES]), fillvalue="")
    return any(
        any(cells) and all(map(_NUMBER.fullmatch, filter(None, cells)))
        for name, cells in zip(first.cells, columns, strict=False)
        if any(map(str.isalpha, name)) and not is_missing_mark(name)
    )


def _prose_count(records: list[Record], height: int) -> int:
    """Titles that are as wide as the table, as it has one column or they hold its separator."""
    gaps = _gaps(records)
    count = len(list(takewhile(_is_prose, records[:-1][:_MOST_TITLES])))
    if gaps[:2] == [True, False] and not count:
        count = 1
        is_lone = all(record.extent == 1 for record in records) and not any(gaps[1:])
        if is_lone and _words(records[0]) > max(map(_words, records[1:])) + 1:
            return 1
    return count if count and height == 1 and _is_header(records[count:]) else 0


def _is_prose(record: Record) -> bool:
    """As in `Sales, by region`, or a comment."""
    first, *others = record.filled
    is_comment = first.startswith("#") and " " in first.strip()
    return is_comment or (bool(others) and all(cell.startswith(" ") for cell in others))


def _title_count(records: list[Record], height: int) -> int:
    """How many records stand above the header. Titles are narrower than the table under them."""
    extents = Counter(record.extent for record in records if not _is_label(record))
    width = max(extents, key=lambda extent: (extent > 1, extents[extent], extent), default=0)
    wide = (at for at, r in enumerate(records) if r.extent >= width and not _is_label(r))
    at = next(wide, 0)
    first, below = records[at], records[at + 1 :]
    # Among lines of one value, a wider one is a fault and not a header.
    if 2 * sum(len(record.cells) > 1 for record in below) < max(len(below), 1):
        return 0
    is_data = _has_numbers(first)
    gaps, is_header = _gaps(records), height == 1 and _is_header(records[at:])
    last_gap = max((before for before in range(at) if gaps[before]), default=-1)

    def is_title(before: int) -> bool:
        record = records[before]
        if before <= last_gap and (last_gap < at - 1 or not is_data):
            return True
        # Right above two columns, `Name:,Age` and `name,` are headers if no better one follows.
        may_head = at == 1 and width == 2 <= len(record.cells)
        if _is_label(record):
            return not may_head or is_header or any(map(str.isdigit, record.filled[1]))
        if len(record.filled) == 1:
            return not (all(map(_NUMBER.fullmatch, first.filled)) or (may_head and is_data))
        if is_header:
            return True
        # Past an empty column there are notes, which make rows wider than their header.
        if not any("".join(r.cells[record.extent :][:1]).strip() for r in records[at:]):
            return False
        is_narrow = len(record.cells) < width or 2 * len(record.filled) <= width
        return is_narrow and (not is_data or (before < at - 1 and height == 1))

    titles = len(list(takewhile(is_title, range(at))))
    if height == 1:
        return titles and titles + _prose_count(records[titles:], height)
    # The upper rows of a header are as sparse as titles, so count back from its last row.
    adjoining = takewhile(lambda top: not gaps[top], range(titles - 1, -1, -1))
    upper = takewhile(lambda top: records[top].extent > 1, adjoining)
    following = takewhile(lambda r: not _has_numbers(r), records[titles : titles + height])
    return titles - len(list(islice(upper, height - max(len(list(following)), 1))))


def _is_label(record: Record) -> bool:
    """As in `Account:,1234`."""
    cells = [cell.strip() for cell in record.filled]
    return len(cells) == 2 and cells[0].endswith(":") and not cells[1].endswith(":")


def _joined(rows: Sequence[Record]) -> list[str]:
    """A cell also heads the columns to its right, up to the next cell in its row or above."""
    width = max(len(row.cells) for row in rows)
    padded = [
        [cell.strip() for cell in row.cells] + [""] * (width - len(row.cells)) for row in rows
    ]
    names, before = [], [""] * len(rows)
    for own in zip(*padded, strict=True):
        level = next((at for at, cell in enumerate(own) if cell), 0)
        parts = [*before[:level], *own[level:]]
        names.append(" ".join(dict.fromkeys(filter(None, parts))))
        # One with nothing under it is merged downwards, and heads no other column.
        before = parts if any(own[1:]) else [""] * len(rows)
    return names


def column_names(header: list[str], notes: list[Note]) -> dict[str, str]:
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
            message = f'the header has "{cell}" again in column {position + 1}, so that is "{name}"'
            notes.append(Note(message))
        used.add(cell)
        names[str(position)] = name
    return names


def footer_of(last: Sequence[Record], table: Table) -> list[Record]:
    """Those of a table's last records that seem to be a total, or remarks."""
    rows = [record for record in last if record.filled]
    count = len(list(takewhile(lambda record: len(record.filled) == 1, reversed(rows))))
    if not (0 < count < len(rows) and _are_remarks(rows, count)):
        count = 0
    if len(rows) > count + 1 and _TOTAL.fullmatch(rows[-count - 1].filled[0].strip()):
        count += 1
    return rows[-count:] if count and len(table.header) > 1 else []


def _are_remarks(rows: list[Record], count: int) -> bool:
    """A short row has one value too, but is not set apart, and looks like the rows above."""
    body, first = rows[:-count], rows[-count]
    if any(len(record.filled) == 1 for record in body):
        return False
    if _NUMBER.fullmatch(first.filled[0]):
        return False
    *gaps, is_apart = _gaps([*body, first])
    if (is_apart and not any(gaps)) or (
        first.extent == 1 and all(_NUMBER.fullmatch(record.cells[0]) for record in body)
    ):
        return True
    words = max(map(_words, body))
    return any(_words(r) > words + (0 if ": " in r.filled[0] else 2) for r in rows[-count:])
