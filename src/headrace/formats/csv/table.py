"""Finding the table in a text file, and reading its cells."""

import codecs
import csv
import io
import re
import sys
import tempfile
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

import polars as pl

from headrace.errors import HeadraceError, shortened

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252"]
_SAMPLE_RECORDS = 200
_NUMBER = re.compile(r"\s*[-+]?[0-9][0-9.,/:-]*\s*")

csv.field_size_limit(min(sys.maxsize, 2**31 - 1))


@dataclass(frozen=True)
class CsvOptions:
    """What the user has pinned. None is to be detected."""

    encoding: str | None = None
    separator: str | None = None
    quote: str = '"'
    skip_rows: int | None = None
    skip_footer: int = 0
    has_header: bool = True
    infer_types: bool = True
    decimal_mark: Literal[".", ","] | None = None
    date_order: Literal["day_first", "month_first"] | None = None
    null_values: tuple[str, ...] = ()
    text_columns: tuple[str, ...] = ()


class Record(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]

    @property
    def extent(self) -> int:
        """How many cells there are up to the last that holds something."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1].strip()), 0)


@dataclass(frozen=True)
class Table:
    """Where a file's cells are, and how they are written."""

    encoding: str
    separator: str
    quote: str
    # Whether a space follows each separator.
    spaced: bool
    lines_before_rows: int
    header: list[str]
    rows_after: int
    # Whether Polars reads the file as it is. If not, it is first rewritten, in memory.
    regular: bool
    # Whether a value could be a pair of quotes. Looking for those slows every read by a tenth.
    has_empty_quotes: bool = True

    def scan(
        self, path: Path, dtypes: Mapping[str, pl.DataType], null_values: tuple[str, ...]
    ) -> pl.LazyFrame:
        spells_nulls = null_values or self.has_empty_quotes or not self.regular
        return pl.scan_csv(
            path if self.regular else self._rewritten(path),
            separator=self.separator if self.regular else ",",
            quote_char=(self.quote or None) if self.regular else '"',
            skip_lines=self.lines_before_rows if self.regular else 0,
            has_header=False,
            schema=dtypes,
            null_values=["", *null_values] if spells_nulls else None,
            missing_columns="insert",
            raise_if_empty=False,
            glob=False,
        )

    def _rewritten(self, path: Path) -> bytes:
        width = len(self.header)
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_ALL)
        end = 0
        for record in _without_last(_records(path, self, self.lines_before_rows), self.rows_after):
            if len(record.cells) > width and record.extent > width:
                raise HeadraceError(
                    f"{path.name}, line {record.first_line}: {record.extent} fields, but the table "
                    f"has {width} columns: {shortened(self.separator.join(record.cells))}",
                    "A value that holds the separator needs quotes around it. If the wrong line "
                    "was taken for the header, set skip_rows; if the wrong mark, set separator.",
                )
            # In a table of one column, an empty line is an empty cell.
            if (is_filled := any(map(str.strip, record.cells))) or width == 1:
                writer.writerow(record.cells[:width] or [""])
                end = text.tell() if is_filled or record.cells else end
        return text.getvalue()[:end].encode()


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


def _lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        is_utf8 = codecs.lookup(encoding).name == "utf-8"
        with path.open(encoding="utf-8-sig" if is_utf8 else encoding, newline="") as file:
            yield from file
    except (UnicodeError, LookupError) as error:
        raise HeadraceError(
            f"cannot read {path.name} as {encoding}: {error}", "Set encoding."
        ) from None


def _records(path: Path, table: Table, skip: int) -> Iterator[Record]:
    reader = csv.reader(
        islice(_lines(path, table.encoding), skip, None),
        delimiter=table.separator,
        quotechar=table.quote or None,
        quoting=csv.QUOTE_MINIMAL if table.quote else csv.QUOTE_NONE,
        skipinitialspace=table.spaced,
        strict=True,
    )
    line = skip
    try:
        for cells in reader:
            yield Record(line + 1, line := skip + reader.line_num, cells)
    except csv.Error:
        raise HeadraceError(
            f"{path.name}, line {line + 1}: a quote opens a value but does not close it",
            'Mend that line, or set quote to "" if quotes mean nothing in this file.',
        ) from None


def find_table(path: Path, options: CsvOptions, notes: list[str]) -> Table:
    data = path.read_bytes()
    encoding = options.encoding or _encoding(path, data)
    lines = list(islice(_lines(path, encoding), (options.skip_rows or 0) + _SAMPLE_RECORDS))
    named = re.fullmatch(r'"?sep=(.)"?\1*\s*', lines[0], re.IGNORECASE) if lines else None
    skip = int(bool(named)) if options.skip_rows is None else options.skip_rows
    sample = [line.rstrip("\r\n") for line in lines[skip:] if line.strip()]
    separator = options.separator or (named[1] if named else _separator(sample, options.quote))
    if separator == options.quote:
        raise HeadraceError(f"{separator} cannot be both the separator and the quote")
    spaced = _is_spaced(sample[-20:], separator, options.quote)
    draft = Table(encoding, separator, options.quote, spaced, skip, [], 0, False)
    records = [r for r in islice(_records(path, draft, skip), _SAMPLE_RECORDS) if r.filled]
    if not records:
        raise HeadraceError(f"{path.name} is empty" + f" after line {skip}" * bool(skip))
    titles = _title_count(records) if options.skip_rows is None and options.has_header else 0
    first = records[titles]
    if titles:
        notes.append(
            f"the header was found on line {first.first_line}; what is above it was left out\n"
            f"  Set skip_rows to {first.first_line - 1} to agree, or to another number of lines."
        )
    width = max(len(record.cells) for record in records)
    return Table(
        encoding,
        separator,
        options.quote,
        spaced,
        lines_before_rows=first.last_line if options.has_header else first.first_line - 1,
        header=[cell.strip() for cell in first.cells] if options.has_header else [""] * width,
        rows_after=options.skip_footer,
        has_empty_quotes=options.quote.encode() * 2 in data,
        regular=codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
        and (separator + options.quote).isascii()
        and not (spaced or options.skip_footer or any(line.endswith("\r") for line in lines)),
    )


def _is_spaced(lines: list[str], separator: str, quote: str) -> bool:
    """Whether a space follows every separator, as a person types them."""
    bare = [quote.join(line.split(quote)[::2]) if quote else line for line in lines]
    # What follows each separator, outside quotes.
    starts = [{cell[:1] for cell in line.split(separator)[1:]} for line in bare]
    return separator != " " and all(" " in found and found <= {" ", quote, ""} for found in starts)


def _encoding(path: Path, data: bytes) -> str:
    import chardet  # noqa: PLC0415 - slow to import, and not needed for a remembered file

    found = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS)["encoding"]
    if not found:
        raise HeadraceError(f"{path.name} is not a text file", "If it is, set encoding.")
    return found.lower().replace("ascii", "utf-8")


def _separator(lines: list[str], quote: str) -> str:
    if not lines:
        return ","
    import duckdb  # noqa: PLC0415 - slow to import, and not needed for a remembered file

    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as connection:
        sample = Path(folder, "sample.csv")
        sample.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="")
        query = "SELECT Delimiter FROM sniff_csv(?, quote=?, ignore_errors=true, all_varchar=true)"
        try:
            found = str(connection.execute(query, [str(sample), quote]).fetchall()[0][0])
        except duckdb.Error:
            raise HeadraceError(
                "cannot tell which separator the file has", "Set separator."
            ) from None
    # A stray quote makes the sniffer fall back on a mark that is nowhere in the file.
    return found if not quote or any(found in line for line in lines) else _separator(lines, "")


def _title_count(records: list[Record]) -> int:
    """How many records stand above the header. Titles are narrower than the table under them."""
    extents = Counter(record.extent for record in records)
    width = max(extents, key=lambda extent: (extent > 1, extents[extent], extent))
    at = next(at for at, record in enumerate(records) if record.extent >= width)
    below = records[at + 1 :]
    # Among lines of one value, a wider one is a fault and not a header.
    if 2 * sum(len(record.cells) > 1 for record in below) < max(len(below), 1):
        return 0
    numbers = [bool(_NUMBER.fullmatch(cell)) for cell in records[at].filled]

    def is_title(record: Record) -> bool:
        if len(record.filled) == 1:
            return not all(numbers)
        return not any(numbers) and (len(record.cells) < width or 2 * len(record.filled) <= width)

    return next((before for before in range(at) if not is_title(records[before])), at)
