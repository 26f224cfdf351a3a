"""Column types, and their names in flow files and formulas."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal
from zoneinfo import available_timezones

from headrace.errors import HeadraceError, unknown

Kind = Literal[
    "string", "int", "float", "decimal", "bool", "date", "datetime", "time", "duration",
    "binary", "list", "struct", "null",
]  # fmt: skip

MAX_DIGITS = 38
INT_RANGE = range(-(2**63), 2**63)


@dataclass(frozen=True)
class Type:
    """The type of a column or an expression.

    The kind `null` is for what holds no value at all, such as an empty column of a text file.
    It fits wherever any type does, and leaves a flow as text.
    """

    kind: Kind
    precision: int = 0
    scale: int = 0
    zone: str | None = None
    # A struct's fields, or a list's one "item". Empty where a declaration leaves them open.
    fields: tuple[tuple[str, "Type"], ...] = ()

    @property
    def is_number(self) -> bool:
        return self.kind in ("int", "float", "decimal")

    @property
    def is_moment(self) -> bool:
        return self.kind in ("date", "datetime")

    @property
    def is_nested(self) -> bool:
        return self.kind in ("list", "struct")

    @property
    def item(self) -> "Type":
        return self.fields[0][1]

    def satisfies(self, declared: "Type") -> bool:
        """Whether this is the declared type; what a declaration leaves open may be anything."""
        return self in (declared, NULL) or declared == Type(self.kind)

    def __str__(self) -> str:
        if self.kind == "decimal":
            return f"decimal({self.precision},{self.scale})"
        if self.zone:
            return f"datetime({self.zone})"
        return "string" if self.kind == "null" else self.kind


STRING = Type("string")
INT = Type("int")
FLOAT = Type("float")
BOOL = Type("bool")
DATE = Type("date")
DATETIME = Type("datetime")
TIME = Type("time")
DURATION = Type("duration")
BINARY = Type("binary")
NULL = Type("null")

_PLAIN = (STRING, INT, FLOAT, BOOL, DATE, DATETIME, TIME, DURATION, BINARY)
_NAMED = {type.kind: type for type in (*_PLAIN, Type("list"), Type("struct"))} | {
    "text": STRING,
    "varchar": STRING,
    "integer": INT,
    "bigint": INT,
    "double": FLOAT,
    "boolean": BOOL,
    "timestamp": DATETIME,
}


def decimal(precision: int, scale: int) -> Type:
    if not 0 <= scale <= precision <= MAX_DIGITS or precision == 0:
        raise HeadraceError(
            f"decimal({precision},{scale}) is not a valid type",
            f"A decimal has 1 to {MAX_DIGITS} digits in all; the second number says how many "
            "of them come after the point.",
        )
    return Type("decimal", precision, scale)


def decimal_holding(whole_digits: int, scale: int) -> Type:
    """The smallest decimal type with that room, or else the largest there is."""
    if scale > MAX_DIGITS:
        raise HeadraceError(
            f"the exact result needs {scale} decimal places, and a decimal holds {MAX_DIGITS}",
            "Round a part of the formula, or convert it with to_float().",
        )
    return decimal(min(max(whole_digits + scale, 1), MAX_DIGITS), scale)


def list_of(item: Type) -> Type:
    return Type("list", fields=(("item", item),))


def zoned(zone: str) -> Type:
    if zone != "UTC" and zone not in _zones():
        raise unknown("time zone", zone, sorted(_zones()))
    return Type("datetime", zone=zone)


_zones = cache(available_timezones)


def parse_type(name: str) -> Type:
    text = name.strip()
    if match := re.fullmatch(
        r"(?i)(?:decimal|numeric) *\( *(\d{1,3}) *(?:, *(\d{1,3}) *)?\)", text
    ):
        return decimal(int(match[1]), int(match[2] or 0))
    if match := re.fullmatch(r"(?i)datetime *\((.+)\)", text):
        return zoned(match[1].strip(" '\""))
    if text.lower() in ("decimal", "numeric"):
        raise HeadraceError(
            "a decimal needs its digits",
            "Write decimal(18,2) for 18 digits, 2 of them after the point.",
            about=name,
        )
    if text.lower() not in _NAMED:
        raise unknown("type", name, ["decimal(18,2)", *_NAMED])
    return _NAMED[text.lower()]
