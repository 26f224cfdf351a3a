"""Regular CSV, which Polars reads as it is, and proving that a file is that.

Polars is lenient with stray quotes, in ways that can join rows. So it is given only files that
match the grammar here. One pattern for whole rows also checks every type at once, several times
faster than splitting the cells first.
"""

import mmap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from headrace.plan.patterns import escape

# Past this, the pattern for a row grows too large to be quick.
MOST_PROVEN_COLUMNS = 100
_BLOCK = 2**20
_LONGEST_BLOCK = 64 * _BLOCK


@dataclass(frozen=True)
class Regular:
    """How the cells of a regular file are written."""

    width: int
    separator: str = ","
    quote: str = '"'
    skip_lines: int = 1
    # Whether a value could be a pair of quotes. Looking for those slows every read by a tenth.
    has_empty_quotes: bool = True

    def scan(
        self, path: Path, null_values: Sequence[str], dtypes: Mapping[str, pl.DataType] = {}
    ) -> pl.LazyFrame:
        """The columns are named by their positions, and are text unless they are in `dtypes`."""
        return pl.scan_csv(
            path,
            separator=self.separator,
            quote_char=self.quote or None,
            skip_lines=self.skip_lines,
            has_header=False,
            schema={str(at): dtypes.get(str(at), pl.String()) for at in range(self.width)},
            null_values=["", *null_values] if null_values or self.has_empty_quotes else None,
            missing_columns="insert",
            raise_if_empty=False,
            glob=False,
        )

    def fits(self, path: Path, shapes: Sequence[str | None], filled: int) -> bool:
        """Whether each row is one line with a cell of each shape, or any text for None. No cell
        may be a pair of quotes unless some are expected, and the one at `filled` is not blank."""
        quote, cells = escape(self.quote), []
        for at, shape in enumerate(shapes):
            cell = f"(?:{shape})|{quote}(?:{shape}){quote}" if shape else self._text()
            empty = "" if at == filled else f"|{quote * 2}|" if self.has_empty_quotes else "|"
            cells.append(f"(?:{cell if shape != '' else '[a&&b]'}{empty})")
        if shapes[filled] is None:
            cells[filled] = self._text(first=r"\s")
        return self._lines_match(path, escape(self.separator).join(cells))

    def is_sound(self, path: Path, multiline: bool) -> bool:
        """Whether quotes stand only around cells, and lines end as they should."""
        cell = f"(?:{self._text()}|{escape(self.quote) * 2}|)"
        row = f"{cell}(?:{escape(self.separator)}{cell})*"
        if not multiline:
            return self._lines_match(path, row)
        blocks = (pl.Series([block]).cast(pl.String) for block in self._blocks(path))
        return all(block.str.contains(rf"\A(?:{row}\r?\n)*\z").item() for block in blocks)

    def holds_empty_quotes(self, path: Path) -> bool:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return data.find(self.quote.encode() * 2) >= 0

    def _text(self, first: str = "") -> str:
        """A pattern for a cell that is not empty, and does not start with one of `first`."""
        quote = escape(self.quote)
        bare = f"{escape(self.separator)}{quote}\\r\\n"
        inner, start = (f"(?:[^{quote}{no}]|{quote * 2})" for no in ("", first))
        quoted = f"|{quote}{start}{inner}*{quote}" if quote else ""
        return f"(?:[^{bare}{first}][^{bare}]*{quoted})"

    def _lines_match(self, path: Path, row: str) -> bool:
        lines = pl.scan_lines(path, glob=False).slice(self.skip_lines)
        others = lines.filter(~pl.first().str.contains(rf"\A(?:{row})\z"))
        return others.head(1).collect(engine="streaming").is_empty()

    def _blocks(self, path: Path) -> Iterator[bytes]:
        """Whole rows: each block ends with a line, outside quotes."""
        quote = self.quote.encode()
        with path.open("rb") as file:
            for _ in range(self.skip_lines):
                file.readline()
            while block := bytearray(file.read(_BLOCK) + file.readline()):
                count = block.count(quote) if quote else 0
                while count % 2 and len(block) < _LONGEST_BLOCK and (line := file.readline()):
                    block += line
                    count += line.count(quote)
                yield bytes(block if block.endswith(b"\n") else block + b"\n")


def swallowed_rows(width: int, separator: str) -> pl.Expr:
    """A value that reads like the rest of its row and the start of a later one, if there is one."""
    mark = escape(separator)
    cell = f"[^{mark}\\n]*"

    def cells(count: int) -> str:
        return f"{cell}(?:{mark}{cell}){{{count - 1}}}"

    def first(at: int) -> pl.Expr:
        long = pl.nth(at).filter(pl.nth(at).str.contains("\n", literal=True))
        shape = rf"\A{cells(width - at)}\n(?:{cells(width)}\n)*{cells(at + 1)}\z"
        return long.filter(long.str.contains(shape)).first()

    return pl.coalesce(map(first, range(width)))
