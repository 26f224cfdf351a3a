"""Conversion"""

from datetime import date, datetime, time, timedelta
from decimal import Decimal

from headrace.plan.casts import cast
from headrace.plan.expressions import Expr
from headrace.plan.functions.table import function
from headrace.plan.types import (
    BOOL,
    DATE,
    DATETIME,
    DURATION,
    FLOAT,
    INT,
    MAX_DIGITS,
    STRING,
    TIME,
    decimal,
    zoned,
)  # fmt: skip


@function("to_string(2.5)", "2.5")
def to_string(value: Expr) -> Expr:
    """A value as text."""
    return cast(value, STRING)


@function("to_int(' 12 ')", 12)
def to_int(value: Expr) -> Expr:
    """A value as a whole number; a number's fraction is cut off."""
    return cast(value, INT)


@function("to_float('1e3')", 1000.0)
def to_float(value: Expr) -> Expr:
    """A value as a float; a duration gives its seconds."""
    return cast(value, FLOAT)


@function("to_decimal('0.125', 2)", Decimal("0.13"))
def to_decimal(value: Expr, places: int) -> Expr:
    """A value as an exact decimal, rounded to that many places."""
    return cast(value, decimal(MAX_DIGITS, places))


@function("to_bool('yes')", True)
def to_bool(value: Expr) -> Expr:
    """True for true, t, yes, y and any number but 0; false for their opposites."""
    return cast(value, BOOL)


@function("to_date('7/3/2026', '%d/%m/%Y')", date(2026, 3, 7))
def to_date(value: Expr, format: str = "") -> Expr:
    """A value as a date. Without a format, text is year-month-day."""
    return cast(value, DATE, format=format)


@function("to_datetime('2026-03-07T08:15')", datetime(2026, 3, 7, 8, 15))
def to_datetime(value: Expr, format: str = "") -> Expr:
    """A value as a datetime, in UTC if the format reads an offset."""
    return cast(value, zoned("UTC") if "%z" in format else DATETIME, format=format)


@function("to_time('8:15 pm', '%I:%M %p')", time(20, 15))
def to_time(value: Expr, format: str = "") -> Expr:
    """Text or a datetime as a time of day."""
    return cast(value, TIME, format=format)


@function("to_duration(90)", timedelta(seconds=90))
def to_duration(seconds: Expr) -> Expr:
    """A number of seconds as a duration."""
    return cast(seconds, DURATION)
