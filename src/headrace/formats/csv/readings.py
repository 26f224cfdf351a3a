"""The ways in which the text of a column can spell values of a type."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

import polars as pl

from headrace.engines.frames import dtype_of
from headrace.engines.polars.expressions import compile_expression
from headrace.plan import date_formats, values
from headrace.plan.casts import cast
from headrace.plan.expressions import Column
from headrace.plan.types import BOOL, DATE, DATETIME, FLOAT, INT, NULL, STRING, TIME, Type, zoned


@dataclass(frozen=True)
class Reading:
    type: Type
    # What every value must look like, once the spaces around it are gone unless it is native.
    shape: str
    # From the column's name to its values, null where one does not fit after all.
    parse: Callable[[str], pl.Expr]
    # Whether Polars' CSV reader parses it directly, which is faster.
    native: bool = False
    # The setting and the value that this reading stands for, if the opposite value has one too.
    choice: tuple[str, str] | None = None
    # Whether it may be used only once that setting is pinned.
    needs_pin: bool = False

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self.shape)

    def admits(self, text: str) -> bool:
        text = text if self.native else text.strip(values.SPACES)
        return bool(self._pattern.fullmatch(text)) or not text

    def misfits(self, name: str) -> pl.Expr:
        text = pl.col(name) if self.native else _trimmed(name)
        fits = text.str.contains(f"^(?:{self.shape})$") & self.parse(name).is_not_null()
        return pl.col(name).filter((text != "") & ~fits)


def _trimmed(name: str) -> pl.Expr:
    return pl.col(name).str.strip_chars(values.SPACES)


def _as_cast(type: Type, format: str | None, name: str) -> pl.Expr:
    return compile_expression(cast(Column(STRING, name), type, strict=False, format=format))


def _as_number(type: Type, mark: str, name: str) -> pl.Expr:
    digits = _trimmed(name).str.replace_all(f"[{_GROUP_MARKS.replace(mark, '')}]", "")
    plain = digits.str.replace_many([mark, "\u2212"], [".", "-"])
    return plain.cast(dtype_of(type), strict=False)


_GROUP_MARKS = ".,' \u2019\u00a0\u202f"
# A code has leading zeros and a phone number a plus; neither is a number.
_WHOLE = r"[-\u2212]?(?:0|[1-9][0-9]{0,%d})|\+(?:0|[1-9][0-9]{0,5})".replace(r"\u2212", "\u2212")
# 2310009E13 is a code too. A float holds 15 digits before the point without loss.
_FLOAT = (
    r"[-+\u2212]?(?:(?:(?:0|[1-9][0-9]{0,14})?\.[0-9]+|[1-9][0-9]{15}\.0)(?:[eE][+-]?[0-9]{1,3})?"
    r"|[1-9](?:e[+-]?|E[+-])[0-9]{1,3}|[Ii]nf(?:inity)?)|NaN|nan"
).replace(r"\u2212", "\u2212")


def _numbers(mark: str) -> dict[str, Reading]:
    marks = _GROUP_MARKS.replace(mark, "")
    # Indian grouping is in twos before the last three. Spaces in threes are also phone numbers.
    groups = "|".join(f"(?:[{m}][0-9]{{3}}){{1,{2 if m == ' ' else 4}}}" for m in marks)
    groups += "|(?:,[0-9]{2}){1,5},[0-9]{3}" * (mark == ".")
    grouped = f"[-+\u2212]?[1-9][0-9]{{0,2}}(?:{groups})"
    fraction = _FLOAT.replace(r"\.", f"[{mark}]")
    shapes = {
        INT: f"{_WHOLE % 18}|{grouped}",
        FLOAT: f"{_WHOLE % 14}|{fraction}|{grouped}(?:[{mark}][0-9]+)?",
    }
    return {
        f"{type} {mark}": Reading(
            type, shape, partial(_as_number, type, mark), choice=("decimal_mark", mark)
        )
        for type, shape in shapes.items()
    }


def _native(type: Type, shape: str, choice: tuple[str, str] | None = None) -> Reading:
    def parse(name: str) -> pl.Expr:
        if type == DATE:
            return pl.col(name).str.to_date("%Y-%m-%d", strict=False)
        return pl.col(name).cast(dtype_of(type), strict=False)

    return Reading(type, shape.replace("\u2212", ""), parse, native=True, choice=choice)


def _dates() -> dict[str, Reading]:
    days: dict[str, str | None] = dict.fromkeys(("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d-%b-%y"))
    for month in ("%b", "%B"):
        days |= dict.fromkeys(
            (f"%d {month} %Y", f"%d-{month}-%Y", f"{month} %d, %Y", f"{month} %d %Y")
        )
    for year in ("%Y", "%y"):
        for mark in "/.-":
            days |= {
                f"%d{mark}%m{mark}{year}": "day_first",
                f"%m{mark}%d{mark}{year}": "month_first",
            }
    times = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
    return {
        day + time: Reading(
            DATETIME if time else DATE,
            date_formats.shape(day + time),
            partial(_as_cast, DATETIME if time else DATE, day + time),
            choice=("date_order", order) if order else None,
            # With a short year, 25/04/03 could also start with the year.
            needs_pin=bool(order) and "%y" in day,
        )
        for day, order in days.items()
        for time in times
    }


@cache
def readings() -> dict[str, Reading]:
    """Every reading but plain text by its name, the most specific first."""
    with_offset = f"{values.DATE_SHAPE}[T ]{values.TIME_SHAPE}(?:{values.OFFSET_SHAPE})"
    cast_shapes = {
        BOOL: "(?i:true|false)",
        DATETIME: values.DATETIME_SHAPE,
        zoned("UTC"): with_offset,
        TIME: "(?:[01]?[0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:[.][0-9]+)?",
    }
    return {
        "empty": Reading(NULL, "", lambda _: pl.lit(None, pl.String)),
        "int": _native(INT, _WHOLE % 18),
        "float": _native(FLOAT, f"{_WHOLE % 14}|{_FLOAT}", ("decimal_mark", ".")),
        **_numbers("."),
        **_numbers(","),
        "date": _native(DATE, values.DATE_SHAPE),
        **_dates(),
        **{
            str(t): Reading(t, shape, partial(_as_cast, t, None))
            for t, shape in cast_shapes.items()
        },
    }
