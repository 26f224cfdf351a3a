"""Dates and time zones"""

from datetime import date, datetime
from zoneinfo import ZoneInfo

from headrace.errors import HeadraceError, unknown
from headrace.plan import date_formats
from headrace.plan import operators as op
from headrace.plan.casts import as_text, cast
from headrace.plan.expressions import Expr, call, or_fail, when
from headrace.plan.functions.table import Clock, Int, Moment, RunTime, function
from headrace.plan.moments import (
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    as_datetime,
    from_ticks,
    in_zone_of,
    ticks,
    wall_clock,
)  # fmt: skip
from headrace.plan.types import DATE, DATETIME, INT, TIME, zoned
from headrace.plan.values import literal
from headrace.plan.widening import unify, widen

_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_DAYS = {"week": 7, "day": 1}
_TICKS = {"hour": HOUR, "minute": MINUTE, "second": SECOND}
UNITS = (*_MONTHS, *_DAYS, *_TICKS)


def _unit(name: str) -> str:
    if (unit := name.lower().removesuffix("s")) not in UNITS:
        raise unknown("unit", name, UNITS)
    return unit


@function("today()", date(2026, 1, 31))
def today(now: RunTime) -> Expr:
    """The date on which the run started."""
    return literal(now.date())


@function("now()", datetime(2026, 1, 31, 9, 30))
def now_(now: RunTime) -> Expr:
    """The clock time at which the run started."""
    return literal(now)


def _part(name: str, help: str, result: int) -> None:
    def of_date(date: Moment) -> Expr:
        return call(name, INT, wall_clock(date))

    def of_time(time: Clock) -> Expr:
        clock = from_ticks(ticks(time), DATETIME) if time.type == TIME else wall_clock(time)
        return call(name, INT, as_datetime(clock))

    build = of_time if name in _TICKS else of_date
    build.__doc__ = help
    value = "time '14:05:09'" if name in _TICKS else "date '2027-01-03'"
    function(f"{name}({value})", result)(build)


_part("year", "The year.", 2027)
_part("quarter", "The quarter, 1 to 4.", 1)
_part("month", "The month, 1 to 12.", 1)
_part("day", "The day of the month.", 3)
_part("week", "The ISO week, 1 to 53.", 53)
_part("iso_year", "The year that the ISO week belongs to.", 2026)
_part("weekday", "The day of the week: Monday is 1, Sunday 7.", 7)
_part("day_of_year", "The day of the year, 1 to 366.", 3)
_part("hour", "The hour, 0 to 23.", 14)
_part("minute", "The minute, 0 to 59.", 5)
_part("second", "The second, 0 to 59.", 9)


def shifted(moment: Expr, count: Expr, unit: str) -> Expr:
    """Days and longer units follow the calendar and the clock; shorter ones are elapsed time."""
    unit = _unit(unit)
    if unit in _TICKS:
        moment = as_datetime(moment)
        return from_ticks(op.add(ticks(moment), _times(count, _TICKS[unit])), moment.type)
    clock = wall_clock(moment)
    if unit in _MONTHS:
        moved = call("add_months", clock.type, clock, _times(count, _MONTHS[unit]))
        return in_zone_of(moment, call("cast", clock.type, moved, options=(clock.type,)))
    step = _DAYS[unit] * (1 if clock.type == DATE else DAY)
    return in_zone_of(moment, from_ticks(op.add(ticks(clock), _times(count, step)), clock.type))


def _times(count: Expr, factor: int) -> Expr:
    return count if factor == 1 else op.multiply(count, factor)


def _adder(unit: str, help: str, result: date) -> None:
    def build(date: Moment, count: Int) -> Expr:
        return shifted(date, count, unit)

    build.__doc__ = help
    function(f"add_{unit}s(date '2026-01-31', 1)", result)(build)


_adder("year", "The same day some years later; a negative count goes back.", date(2027, 1, 31))
_adder("month", "The same day some months later, or else that month's last.", date(2026, 2, 28))
_adder("week", "The same clock time some weeks later.", date(2026, 2, 7))
_adder("day", "The same clock time some days later.", date(2026, 2, 1))
_adder("hour", "The moment when some hours have passed.", datetime(2026, 1, 31, 1))
_adder("minute", "The moment when some minutes have passed.", datetime(2026, 1, 31, 0, 1))
_adder("second", "The moment when some seconds have passed.", datetime(2026, 1, 31, 0, 0, 1))


@function("date_diff('year', date '1990-06-15', date '2026-06-14')", 35)
def date_diff(unit: str, start: Moment, end: Moment) -> Expr:
    """How many whole years, quarters, months, weeks, days, hours, minutes or seconds passed."""
    unit = _unit(unit)
    start, end = map(as_datetime, unify([start, end], "compare"))
    if unit in _TICKS:
        return op.quotient(op.subtract(ticks(end), ticks(start)), _TICKS[unit])
    start, end = wall_clock(start), wall_clock(end)
    if unit in _DAYS:
        return op.quotient(op.subtract(ticks(end), ticks(start)), _DAYS[unit] * DAY)
    months = when(op.le(start, end), _months(start, end), op.negate(_months(end, start)))
    return op.quotient(months, _MONTHS[unit])


def _months(start: Expr, end: Expr) -> Expr:
    def number(moment: Expr) -> Expr:
        return op.add(op.multiply(call("year", INT, moment), 12), call("month", INT, moment))

    begun = op.subtract(number(end), number(start))
    return when(op.gt(shifted(start, begun, "month"), end), op.subtract(begun, 1), begun)


@function("date_trunc('month', date '2026-03-17')", date(2026, 3, 1))
def date_trunc(unit: str, date: Moment) -> Expr:
    """The start of the year, quarter, month, week, day, hour, minute or second."""
    unit = _unit(unit)
    clock = wall_clock(date)
    start = call("truncate_datetime", DATETIME, as_datetime(clock), options=(unit,))
    if unit in _TICKS and date.type.zone:
        # Stepping back keeps the two hours that share a clock time in autumn apart.
        return op.subtract(date, op.subtract(clock, start))
    return in_zone_of(date, cast(start, clock.type))


@function("end_of_month(date '2028-02-10')", date(2028, 2, 29))
def end_of_month(date: Moment) -> Expr:
    """The date of the month's last day."""
    return op.subtract(shifted(date_trunc("month", cast(date, DATE)), literal(1), "month"), 1)


@function("make_date(2026, 12, 24)", date(2026, 12, 24))
def make_date(year: Int, month: Int, day: Int) -> Expr:
    """The date with these parts; an error if there is none."""
    text = op.join_text(as_text(year), "-", as_text(month), "-", as_text(day))
    moment = cast(date_formats.parsed(text, "%Y-%m-%d"), DATE)
    return or_fail(
        moment, text, "there is no date ", "\n  The order is year (4 digits), month, day."
    )


@function("format_date(date '2026-03-07', '%d %b %Y')", "07 Mar 2026")
def format_date(date: Clock, format: str) -> Expr:
    """A date, datetime or time as text."""
    return date_formats.written(date, format)


_NOON = "datetime '2026-07-01 12:00'"
_ROME = ZoneInfo("Europe/Rome")


@function(f"with_zone({_NOON}, 'Europe/Rome')", datetime(2026, 7, 1, 12, tzinfo=_ROME))
def with_zone(datetime: Moment, zone: str) -> Expr:
    """Says which zone's clock a datetime was read from."""
    if datetime.type.zone:
        raise HeadraceError("this datetime has a zone already", "Use to_zone() to change it.")
    return widen(datetime, zoned(zone))


@function(
    f"to_zone(with_zone({_NOON}, 'UTC'), 'Europe/Rome')", datetime(2026, 7, 1, 14, tzinfo=_ROME)
)
def to_zone(datetime: Moment, zone: str) -> Expr:
    """The same instant on another zone's clock."""
    if not datetime.type.zone:
        raise HeadraceError("this datetime has no zone", "Say which it has with with_zone() first.")
    return widen(datetime, zoned(zone))


@function(f"without_zone(with_zone({_NOON}, 'Asia/Tokyo'))", datetime(2026, 7, 1, 12))
def without_zone(datetime: Moment) -> Expr:
    """The clock time in the datetime's own zone, with the zone left off."""
    return wall_clock(datetime)
