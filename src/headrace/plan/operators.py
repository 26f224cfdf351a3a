"""The operators of the formula language, with their type rules."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial

from headrace.errors import HeadraceError
from headrace.plan import moments
from headrace.plan.expressions import Expr, Literal, call, is_null, null, only_where, when
from headrace.plan.types import BOOL, DATE, DURATION, FLOAT, INT, NULL, STRING, Type, decimal
from headrace.plan.types import decimal_holding as holding
from headrace.plan.values import literal
from headrace.plan.widening import as_decimal, conversion_hint, unify, widen

Operand = Expr | int | float | str


def _expr(operand: Operand) -> Expr:
    return operand if isinstance(operand, Expr) else literal(operand)


def compare(name: str, left: Operand, right: Operand) -> Expr:
    a, b = unify([_expr(left), _expr(right)], "compare")
    if a.type.is_nested:
        raise HeadraceError(f"cannot compare one {a.type} with another")
    return call(name, BOOL, a, b)


eq, ne, lt, le, gt, ge = (partial(compare, name) for name in ("eq", "ne", "lt", "le", "gt", "ge"))


def between(value: Expr, low: Operand, high: Operand) -> Expr:
    return and_(ge(value, low), le(value, high))


def is_in(value: Expr, choices: Sequence[Expr]) -> Expr:
    value, *choices = unify([value, *choices], "compare")
    known = [choice for choice in choices if isinstance(choice, Literal)]
    constants = tuple(choice for choice in known if choice.value is not None)
    result = when(not_(is_null(value)), literal(False))
    if constants:
        result = call("is_in", BOOL, value, options=(constants,))
    others = (
        choice for choice in choices if not isinstance(choice, Literal) or choice.value is None
    )
    return or_(result, *(eq(value, choice) for choice in others))


def condition(value: Expr) -> Expr:
    if value.type not in (BOOL, NULL):
        raise HeadraceError(
            f"a condition must be true or false, but this is {value.type}",
            "Compare it with something, as in amount > 0.",
        )
    return widen(value, BOOL)


def not_(value: Expr) -> Expr:
    return call("not", BOOL, condition(value))


def not_true(value: Expr) -> Expr:
    """Whether a condition is false or null."""
    return not_(call("coalesce", BOOL, condition(value), literal(False)))


def and_(first: Expr, *others: Expr) -> Expr:
    if not others:
        return condition(first)
    a, b = _halves(and_, [first, *others])
    return call("and", BOOL, a, only_where(not_true(not_(a)), b))


def or_(first: Expr, *others: Expr) -> Expr:
    if not others:
        return condition(first)
    a, b = _halves(or_, [first, *others])
    return call("or", BOOL, a, only_where(not_true(a), b))


def _halves(combine: Callable[..., Expr], tests: list[Expr]) -> tuple[Expr, Expr]:
    middle = len(tests) // 2
    return combine(*tests[:middle]), combine(*tests[middle:])


def case(branches: Sequence[tuple[Expr, Expr]], otherwise: Expr | None = None) -> Expr:
    """The value of the first branch whose test is true."""
    *values, last = unify(
        [*(value for _, value in branches), otherwise or null()], "choose between"
    )
    inputs: list[Expr] = []
    reached: Expr = literal(True)
    for (given, _), value in zip(branches, values, strict=True):
        test = only_where(reached, condition(given))
        inputs += [test, only_where(call("and", BOOL, reached, test), value)]
        reached = call("and", BOOL, reached, not_true(test))
    return call("case", last.type, *inputs, only_where(reached, last))


def coalesce(*values: Expr) -> Expr:
    first, *others = unify(values, "choose between")
    inputs, reached = [first], is_null(first)
    for value in others:
        inputs.append(only_where(reached, value))
        reached = call("and", BOOL, reached, is_null(inputs[-1]))
    return call("coalesce", first.type, *inputs)


def join_text(*parts: Expr | str) -> Expr:
    """Texts end to end; null if any is."""
    return call("concat", STRING, *(widen(_expr(part), STRING) for part in parts))


def add(left: Operand, right: Operand) -> Expr:
    a, b = _expr(left), _expr(right)
    if STRING in (a.type, b.type) and {a.type, b.type} <= {STRING, NULL}:
        return join_text(a, b)
    if b.type.is_moment:
        a, b = b, a
    return _shift("add", a, b) or _sum("add", a, b)


def subtract(left: Operand, right: Operand) -> Expr:
    a, b = _expr(left), _expr(right)
    if b.type.is_moment or (a.type.is_moment and b.type == STRING):
        a, b = unify([a, b], "subtract")
        ticks = call("subtract", INT, moments.ticks(a), moments.ticks(b))
        return ticks if a.type == DATE else moments.from_ticks(ticks, DURATION)
    return _shift("subtract", a, b) or _sum("subtract", a, b)


def _shift(name: str, a: Expr, b: Expr) -> Expr | None:
    """A date moved by days, or a date, datetime or duration moved by a duration."""
    if b.type == DURATION and (a.type.is_moment or a.type == DURATION):
        a = moments.as_datetime(a) if a.type == DATE else a
    elif a.type != DATE or b.type != INT:
        return null(a.type) if a.type.is_moment and b.type == NULL else None
    amount = b if b.type == INT else moments.ticks(b)
    return moments.from_ticks(call(name, INT, moments.ticks(a), amount), a.type)


def _numbers(action: str, a: Expr, b: Expr) -> list[Expr]:
    if not all(value.type.is_number or value.type == NULL for value in (a, b)):
        hint = conversion_hint(a.type, b.type)
        if a.type.is_moment:
            hint = "Move a date with a function such as add_days()."
        raise HeadraceError(f"cannot {action} {a.type} and {b.type}", hint)
    return unify([null(INT) if value.type == NULL else value for value in (a, b)], action)


def _sum(name: str, a: Expr, b: Expr) -> Expr:
    a, b = _numbers(name, a, b)
    type = a.type
    if type.kind == "decimal":
        type = holding(type.precision - type.scale + 1, type.scale)
    return call(name, type, a, b)


def multiply(left: Operand, right: Operand) -> Expr:
    a, b = _expr(left), _expr(right)
    numbers = _numbers("multiply", a, b)
    if numbers[0].type.kind != "decimal" or NULL in (a.type, b.type):
        return call("multiply", numbers[0].type, *numbers)
    a, b = as_decimal(a), as_decimal(b)
    scale = a.type.scale + b.type.scale
    type = holding(a.type.precision + b.type.precision - scale, scale)
    roomy = [widen(value, decimal(type.precision, value.type.scale)) for value in (a, b)]
    return call("multiply_decimals", type, *roomy, options=(type,))


def divide(left: Operand, right: Operand) -> Expr:
    a, b = _expr(left), _expr(right)
    _numbers("divide", a, b)
    return call("divide", FLOAT, widen(a, FLOAT), _unless_zero(widen(b, FLOAT)))


def remainder(left: Operand, right: Operand) -> Expr:
    a, b = _numbers("divide", _expr(left), _expr(right))
    return call("float_remainder" if a.type == FLOAT else "remainder", a.type, a, _unless_zero(b))


def quotient(a: Expr, right: Operand) -> Expr:
    """One int divided by another, toward zero."""
    return call("quotient", INT, a, _unless_zero(_expr(right)))


def _unless_zero(value: Expr) -> Expr:
    if isinstance(value, Literal):
        return value if value.value else null(value.type)
    return when(ne(value, 0), value)


def negate(value: Expr) -> Expr:
    if value.type == DURATION:
        return moments.from_ticks(negate(moments.ticks(value)), DURATION)
    if not value.type.is_number and value.type != NULL:
        raise HeadraceError(f"cannot put a minus before {value.type}")
    if isinstance(value, Literal) and isinstance(value.value, Decimal):
        return Literal(value.type, value.value.copy_negate())
    if isinstance(value, Literal) and isinstance(value.value, int):
        return literal(-value.value)
    type: Type = INT if value.type == NULL else value.type
    return call("negate", type, widen(value, type))
