"""How a text file marks its cells, and splitting its lines into them."""

import csv
import io
import re
import sys
import tempfile
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise, takewhile
from pathlib import Path
from typing import TextIO

from headrace.errors import HeadraceError
from headrace.formats import suffix_of
from headrace.formats.cells.table import SAMPLE_RECORDS, Record
from headrace.formats.doubts import Choice, Note
from headrace.formats.options import Options

MAX_LINE = 64 * 10**6
_TAIL_BYTES = 2**14
_MOST_COMMENTS = 10_000
_MARKS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_COMMENT = re.compile(r"#(?:[#\s]|$)")
_AMOUNT = r"-?(?!(?:19|20)[0-9]{2},(?:19|20)[0-9]{2}\b)[0-9][0-9.]*,[0-9]+"

csv.field_size_limit(min(sys.maxsize, 2**31 - 1))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str
    # Whether a space follows each separator.
    spaced: bool
    may_be_regular: bool

    def records(self, path: Path, skip: int) -> Iterator[Record]:
        with _open(path) as file:
            yield from self._split(islice(file, skip, None), skip)

    def last_records(self, path: Path, skip: int) -> list[Record]:
        """Roughly: the file's end is read without knowing whether it starts inside quotes."""
        if (size := path.stat().st_size) < 4 * _TAIL_BYTES:
            return list(self.records(path, skip))[-SAMPLE_RECORDS:]
        with path.open("rb") as file:
            file.seek(size - _TAIL_BYTES)
            tail = io.StringIO(file.read().decode(errors="ignore"), newline="")
        return [record for record in self._split(islice(tail, 1, None), 0) if not record.is_stray]

    def _split(self, lines: Iterable[str], line: int) -> Iterator[Record]:
        fresh, again, taken = iter(lines), deque[str](), list[str]()

        def feed() -> Iterator[str]:
            while text := again.popleft() if again else next(fresh, ""):
                taken.append(text)
                yield text

        while True:
            try:
                for cells in csv.reader(
                    feed(),
                    delimiter=self.separator,
                    quotechar=self.quote or None,
                    quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
                    skipinitialspace=self.spaced,
                    strict=True,
                ):
                    yield Record(line + 1, line := line + len(taken), cells, "".join(taken))
                    taken.clear()
                return
            except csv.Error:
                # Only the first line is at fault. The others were taken for part of its value.
                yield Record(line := line + 1, line, self._loosely(taken[0]), taken[0], True)
                again.extendleft(reversed(taken[1:]))
                taken.clear()

    def _loosely(self, line: str) -> list[str]:
        """Quotes count only if they stand at both ends of a cell. No cells if one stays open."""
        mark, quote = re.escape(self.separator), re.escape(self.quote)
        inside = rf"(?!{mark}{quote})(?:\\{quote}|(?!\\{quote}).)"
        quoted = f"{quote}((?:{inside})*?){quote} *(?={mark}|$)"
        pattern = f"{mark}{' *' * self.spaced}(?:{quoted}|([^{mark}]*))"
        cells = re.findall(pattern, self.separator + line.rstrip("\r\n"))
        if any(bare.startswith(self.quote) and bare.count(self.quote) % 2 for _, bare in cells):
            return []
        return [bare or re.sub(rf"[\\{quote}]{quote}", self.quote, inner) for inner, bare in cells]


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", newline="")


def find_dialect(name: str, path: Path, options: Options, notes: list[Note]) -> tuple[Dialect, int]:
    """Also how many lines stand above the header for sure."""
    with _open(path) as file:
        lines = map(partial(_bounded, name), iter(partial(file.readline, MAX_LINE), ""))
        head = list(islice(lines, (options.skip_rows or 0) + SAMPLE_RECORDS))
        while head and _COMMENT.match(head[-SAMPLE_RECORDS:][0]) and len(head) < _MOST_COMMENTS:
            if not (more := list(islice(lines, SAMPLE_RECORDS))):
                break
            head += more
    named = re.fullmatch(r'"?sep=(.)"?\1*\s*', head[0], re.IGNORECASE) if head else None
    skip = options.skip_rows
    if skip is None:
        skip = 1 if named else _comment_count(head, notes)
    sample = _outline(head[skip:], options.quote)
    separator = options.separator or (named and named[1])
    is_tabbed = suffix_of(Path(name)) in (".tsv", ".tab") and "\t" in "".join(sample)
    if not separator and (is_tabbed or (options.has_header and _is_one_amount(sample))):
        separator = "\t" if is_tabbed else ";"
    elif not separator:
        separator = _separator(rows := _without_titles(_without_plain_commas(sample)))
        notes += _rival_notes(rows, separator)
    if separator == options.quote:
        raise HeadraceError(f"{separator} cannot be both the separator and the quote")
    spaced = _is_spaced(sample[-20:], separator, options.quote)
    is_plain = separator.isascii() and not (spaced or any(line.endswith("\r") for line in head))
    return Dialect(separator, options.quote, spaced, is_plain), skip


def _bounded(name: str, line: str) -> str:
    if len(line) >= MAX_LINE:
        raise HeadraceError(f"{name} has a line of more than {MAX_LINE // 10**6} MB")
    return line


def _comment_count(lines: list[str], notes: list[Note]) -> int:
    """Of lines that start with #. One alone may be a header, as in `# of items,price`."""
    count = len(list(takewhile(_COMMENT.match, lines)))
    if not 1 < count < len(lines):
        return 0
    choice = Choice(f"Start at line {count + 1}", {"skip_rows": count})
    hint = f"Set skip_rows to {count} to agree, or to another number of lines."
    notes.append(Note(f"the first {count} lines start with #, and were left out", hint, [choice]))
    return count


def _outline(lines: list[str], quote: str) -> list[str]:
    """A line for each record, with nothing between its quotes."""
    text = re.sub(r"\r\n?", "\n", "".join(lines))
    if quote:
        value = f"{quote}[^{quote}]*+(?:{quote * 2}[^{quote}]*+)*+{quote}"
        text = re.sub(rf"(?<![\w{quote}]){value}(?!\w)", quote * 2, text)
    return [line for line in text.split("\n") if line.strip()][:SAMPLE_RECORDS]


def _is_one_amount(lines: list[str]) -> bool:
    """A name above numbers such as 1,5, which need no quotes where semicolons are the custom."""
    rows = [line.strip() for line in lines[1:] if not _MARKS.keys().isdisjoint(line)]
    is_named = bool(rows) and _MARKS.keys().isdisjoint(lines[0])
    others = (line for line in lines[1:] if "," not in line)
    are_numbers = all(re.fullmatch(r"[-0-9.\s]+", line) for line in others)
    return is_named and are_numbers and all(re.fullmatch(_AMOUNT, row) for row in rows)


def _without_plain_commas(lines: list[str]) -> list[str]:
    """Those of numbers and sentences would pass for separators in a file that has other ones."""
    prose = "" if all(", " in line for line in lines) else "|, "
    plain = [re.sub(rf"(?<![^;\t|]){_AMOUNT}(?![^;\t|]){prose}", "0", line) for line in lines]
    marks = [_MARKS.keys() & set(line) for line in plain]
    return lines if {","} in marks or 2 * sum(map(bool, marks)) < len(lines) else plain


def _without_titles(lines: list[str]) -> list[str]:
    """The sniffer takes the first line for the header. A table starts where two lines in a row
    have some mark as often as most of the lines do."""
    starts = []
    for mark in _MARKS:
        counts = [line.count(mark) for line in lines]
        for usual, times in Counter(filter(None, counts)).most_common(1):
            if times > 1 and 3 * times >= len(lines):
                pairs = enumerate(pairwise(counts))
                starts += [at for at, pair in pairs if pair == (usual, usual)][:1]
    return lines[min(starts, default=0) :]


def _rival_notes(lines: list[str], separator: str) -> Iterator[Note]:
    """If another mark stands equally often on every line, the header too."""
    for rival in _MARKS.keys() - {separator}:
        counts = {line.count(rival) for line in lines}
        if rival != "," and len(lines) > 1 and len(counts) == 1 and 0 not in counts:
            words = [_MARKS.get(mark, mark) for mark in (separator, rival)]
            yield Note(
                f"its lines were split at {words[0]}, but {words[1]} would fit too",
                "Set separator.",
                [
                    Choice(f"Split at {_MARKS.get(m, m)}", {"separator": m})
                    for m in (rival, separator)
                ],
            )


def _is_spaced(lines: list[str], separator: str, quote: str) -> bool:
    """Whether a space follows every separator, as a person types them."""
    starts = [{cell[:1] for cell in line.split(separator)[1:]} for line in lines]
    return separator != " " and all(" " in found and found <= {" ", quote, ""} for found in starts)


def _separator(lines: list[str]) -> str:
    # Starting the sniffer takes longer than reading a small file.
    marks = _MARKS.keys() & set("".join(lines))
    if len(marks) == 1 and (only := marks.pop()) in lines[0]:
        return only
    import duckdb  # noqa: PLC0415 - slow to import, and not needed for a remembered file

    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as connection:
        sample = Path(folder, "sample.csv")
        sample.write_text("\n".join(lines or ["a"]) + "\n", encoding="utf-8", newline="")
        query = "SELECT Delimiter FROM sniff_csv(?, quote='', ignore_errors=true, all_varchar=true)"
        try:
            return str(connection.execute(query, [str(sample)]).fetchall()[0][0])
        except duckdb.Error:
            raise HeadraceError("cannot tell which separator it has", "Set separator.") from None
