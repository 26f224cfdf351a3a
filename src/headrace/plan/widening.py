"""Bringing values of different types to one, where that loses nothing a user would miss."""

from collections.abc import Sequence
from decimal import Decimal
from functools import reduce

from headrace.errors import HeadraceError
from headrace.plan.expressions import Expr, Literal, call, null
from headrace.plan.types import DATE, DATETIME, FLOAT, INT, NULL, STRING, Type, decimal
from headrace.plan.types import decimal_holding as holding
from headrace.plan.values import digits_of, read_value

_INT_DIGITS = decimal(19, 0)


def wider(a: Type, b: Type) -> Type | None:
    """The type that holds values of both, if there is one."""
    if a == b or NULL in (a, b):
        return b if a == NULL else a
    if a.is_number and b.is_number:
        if FLOAT in (a, b):
            return FLOAT
        a, b = (_INT_DIGITS if type == INT else type for type in (a, b))
        return holding(max(a.precision - a.scale, b.precision - b.scale), max(a.scale, b.scale))
    if a.is_moment and b.is_moment:
        if DATE in (a, b):
            return b if a == DATE else a
        return a if a.zone and b.zone else None
    if a.kind == b.kind == "list" and (item := wider(a.fields[0][1], b.fields[0][1])):
        return Type("list", fields=(("item", item),))
    return None


def widen(value: Expr, type: Type) -> Expr:
    """A value as a type that `wider` gave for it."""
    if value.type == type:
        return value
    if value.type == NULL:
        return null(type)
    if isinstance(value, Literal):
        return Literal(type, read_value(value.value, type))
    if type.zone:
        if value.type.zone:
            return call("change_zone", type, value, options=(type.zone,))
        return call("with_zone", type, widen(value, DATETIME), options=(type.zone,))
    return call("cast", type, value, options=(type,))


def as_decimal(value: Expr) -> Expr:
    """An int or a typed number as a decimal; any other value as it is."""
    if isinstance(value, Literal) and isinstance(value.value, int | Decimal):
        number = Decimal(value.value)
        if value.type in (INT, FLOAT) and number.is_finite() and abs(number.adjusted()) < 38:
            return Literal(digits_of(number), number)
    return widen(value, _INT_DIGITS) if value.type == INT else value


def unify(values: Sequence[Expr], action: str) -> list[Expr]:
    """The values as one type. `action` completes the error "cannot … int and string"."""
    if any(value.type.kind == "decimal" for value in values):
        values = [as_decimal(value) if isinstance(value, Literal) else value for value in values]
    clocks = [v.type for v in values if v.type.is_moment or v.type.kind == "time"]
    if clocks:
        clock = next((type for type in clocks if type.zone), clocks[0])
        values = [_beside_clock(value, clock) for value in values]

    def both(a: Type, b: Type) -> Type:
        if type := wider(a, b):
            return type
        raise HeadraceError(f"cannot {action} {a} and {b}", conversion_hint(a, b))

    type = reduce(both, (value.type for value in values))
    return [widen(value, type) for value in values]


def _beside_clock(value: Expr, clock: Type) -> Expr:
    """Typed text is a date beside a date, and a typed datetime takes its neighbour's zone."""
    if isinstance(value, Literal) and value.type in (STRING, DATETIME if clock.zone else STRING):
        has_time = clock == DATE and ":" in str(value.value)
        return widen(value, DATETIME if has_time else clock)
    return value


def conversion_hint(a: Type, b: Type) -> str:
    if a.kind == b.kind == "datetime":
        return "Only one has a time zone. Use with_zone() or without_zone() on one of them."
    return "Convert one of them first, with a cast node or a function such as to_int()."
