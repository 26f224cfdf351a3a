"""The few steps that all work on dates and times is built from."""

from headrace.plan.expressions import Expr, call
from headrace.plan.types import DATE, DATETIME, INT, Type
from headrace.plan.widening import widen

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def ticks(value: Expr) -> Expr:
    """A date as days since 1970; a datetime, time or duration as microseconds."""
    return call(f"{value.type.kind}_ticks", INT, value)


def from_ticks(count: Expr, type: Type) -> Expr:
    return call(f"ticks_{type.kind}", type, count, options=(type,))


def as_datetime(value: Expr) -> Expr:
    return widen(value, DATETIME) if value.type == DATE else value


def wall_clock(value: Expr) -> Expr:
    """What a clock in the value's own zone shows; any other value as it is."""
    zone = value.type.zone
    return call("without_zone", DATETIME, value, options=(zone,)) if zone else value


def in_zone_of(original: Expr, clock: Expr) -> Expr:
    """The reverse of `wall_clock`."""
    return widen(clock, original.type)
