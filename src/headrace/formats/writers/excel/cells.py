"""How a column's values become cells. What a cell cannot hold as a number, it holds as text."""

import datetime as dt
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from headrace.engines.polars.expressions import compile_expression
from headrace.formats.excel.references import column_letters
from headrace.formats.writers.excel.styles import Styles
from headrace.plan.casts import as_text
from headrace.plan.expressions import Column
from headrace.plan.types import Type

MAX_TEXT = 32_767
_DIGITS = 15
_WIDEST = 60
_DAY = 86_400_000_000
_CLOCKS = {"datetime": "yyyy-mm-dd hh:mm:ss", "time": "hh:mm:ss", "duration": "[h]:mm:ss"}
_UNWRITABLE = (*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF)
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"} | {
    chr(code): f"_x{code:04X}_" for code in _UNWRITABLE
}

# The greatest value that each of a column's `measures` takes.
Found = Mapping[str, int]


@dataclass(frozen=True)
class Calendar:
    """The day that a workbook counts from, and the first that all programs count alike."""

    zero: dt.date
    first: dt.date


# Excel believes in 29 February 1900, and other programs do not.
FROM_1900 = Calendar(dt.date(1899, 12, 30), dt.date(1900, 3, 1))
FROM_1904 = Calendar(dt.date(1904, 1, 1), dt.date(1904, 1, 2))


@dataclass(frozen=True)
class Cells:
    name: str
    type: Type
    position: int
    calendar: Calendar

    @property
    def value(self) -> pl.Expr:
        return pl.col(str(self.position))

    @property
    def _is_text(self) -> bool:
        return self.type.kind in ("string", "null") or bool(self.type.zone)

    def measures(self) -> dict[str, pl.Expr]:
        """What must be known of the whole column before its first cell is written."""
        kind, value = self.type.kind, self.value
        if self._is_text:
            size = self._text().str.len_bytes()
            # By its bytes, a Chinese character comes out as wide as two letters.
            width = (size + self._text().str.len_chars()) // 2
            return {"width": width, "bytes": size, "length": text_length(self._text())}
        if kind in ("int", "decimal"):
            text = value.cast(pl.String)
            digits = text.str.strip_chars_end("0") if self.type.scale else text
            digits = digits.str.replace(".", "", literal=True).str.strip_chars_start("-0")
            return {"width": text.str.len_bytes(), "digits": digits.str.len_bytes()}
        found = {"misfit": ~self._fits()} if kind == "float" or self.type.is_moment else {}
        if kind == "float":
            # Excel rounds what it shows to about this many characters.
            found["width"] = value.cast(pl.String).str.len_bytes().clip(upper_bound=12)
        if kind in _CLOCKS:
            ticks = self._microseconds()
            real = ticks.filter(self._fits()) if kind == "datetime" else ticks
            found |= {"fraction": ticks % 1_000_000 != 0, "finer": real % 1000 != 0}
        if kind == "duration":
            hours = (ticks // 3_600_000_000).cast(pl.String)
            found |= {"negative": ticks < 0, "width": hours.str.len_bytes() + 6}
        return found

    def warnings(self, found: Found) -> Iterator[str]:
        column = f'the column "{self.name}"'
        if found.get("digits", 0) > _DIGITS:
            yield (
                f"{column} is written as text: it has a number of {found['digits']} digits, and "
                f"Excel keeps {_DIGITS}\n  To calculate with it, round it or make it a float."
            )
        if found.get("misfit") and self.type.is_moment:
            first = self.calendar.first
            yield f"in {column}, dates before {first} or after 9999 are written as text"
        elif found.get("misfit"):
            yield f"in {column}, NaN, infinity and numbers too near zero are written as text"
        if found.get("finer"):
            yield f"{column} has microseconds, which Excel rounds to milliseconds"
        if found.get("negative") and self.calendar == FROM_1900:
            yield f"{column} has negative durations, which Excel calculates with but shows as ####"

    def width(self, found: Found) -> int:
        shown = {"bool": 5, "date": 10, "time": 8, "datetime": 19}.get(self.type.kind, 0)
        values = max(found.get("width", 0), shown) + 4 * found.get("fraction", 0)
        heading = (len(self.name.encode()) + len(self.name)) // 2 + 1
        return min(max(values, heading, 6), _WIDEST) + 2

    def xml(self, found: Found, row: pl.Expr, styles: Styles) -> pl.Expr:
        """Each cell, given the number of its row as text. A null has none."""
        start = [pl.lit(f'<c r="{column_letters(self.position)}'), row]
        if self._is_text or found.get("digits", 0) > _DIGITS:
            return pl.concat_str(*start, *text_cell(self._text(), styles.of("@")))
        is_bool = self.type.kind == "bool"
        kind = 't="b"' if is_bool else f's="{styles.of(self._format(found))}"'
        number = self._number().cast(pl.String)
        cell = pl.concat_str(*start, pl.lit(f'" {kind}><v>'), number, pl.lit("</v></c>"))
        if not found.get("misfit"):
            return cell
        text = pl.concat_str(*start, *text_cell(self._text(), styles.of("@")))
        return pl.when(self._fits()).then(cell).otherwise(text)

    def _format(self, found: Found) -> str:
        if self.type.kind in _CLOCKS:
            return _CLOCKS[self.type.kind] + ".000" * found.get("fraction", 0)
        if self.type.kind in ("int", "decimal"):
            # As General, twelve digits would show as 1.23457E+11. A format has 30 places at most.
            return f"0.{'0' * min(self.type.scale, 30)}".rstrip(".")
        return "yyyy-mm-dd" if self.type.kind == "date" else "General"

    def _text(self) -> pl.Expr:
        if self.type.kind in ("datetime", "decimal"):
            return compile_expression(as_text(Column(self.type, str(self.position))))
        text = self.value.cast(pl.String)
        return text.str.replace("inf", "Infinity") if self.type.kind == "float" else text

    def _microseconds(self) -> pl.Expr:
        return self.value.to_physical() // (1000 if self.type.kind == "time" else 1)

    def _number(self) -> pl.Expr:
        shift = (dt.date(1970, 1, 1) - self.calendar.zero).days
        if self.type.kind == "date":
            return self.value.to_physical() + shift
        if self.type.kind in _CLOCKS:
            ticks = self._microseconds()
            return (ticks // _DAY + shift * self.type.is_moment) + ticks % _DAY / _DAY
        return self.value.cast(pl.Int8) if self.type.kind == "bool" else self.value

    def _fits(self) -> pl.Expr:
        value = self.value
        if self.type.kind == "float":
            return value.is_finite() & ((value == 0) | (value.abs() >= sys.float_info.min))
        if self.type.kind == "date":
            return value.is_between(self.calendar.first, dt.date.max)
        first = dt.datetime.combine(self.calendar.first, dt.time())
        return value.is_between(first, dt.datetime.max.replace(microsecond=999_000))


def text_cell(text: pl.Expr, style: int) -> list[pl.Expr]:
    """What follows a cell's address. Nothing takes such text for a formula, a number or a link."""
    # _x0041_ is how a workbook spells a character, so text that looks like that is escaped too.
    escaped = text.str.replace_all(r"_(x[0-9A-Fa-f]{4})", "_x005F_${1}").str.replace_many(_ESCAPES)
    start = f'" s="{style}" t="inlineStr"><is><t xml:space="preserve">'
    return [pl.lit(start), escaped, pl.lit("</t></is></c>")]


def text_length(text: pl.Expr) -> pl.Expr:
    """As Excel counts, in UTF-16."""
    return text.str.len_chars() + text.str.count_matches(r"[\x{10000}-\x{10FFFF}]")
