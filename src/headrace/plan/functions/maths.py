"""Maths"""

import math
from functools import partial

from headrace.plan import operators as op
from headrace.plan.expressions import Expr, call
from headrace.plan.functions.table import Float, Int, Number, function, primitive
from headrace.plan.rounding import rounded, whole
from headrace.plan.types import BOOL, FLOAT
from headrace.plan.values import literal


@function("abs(-4)", 4)
def abs_(number: Number) -> Expr:
    """The number without its sign."""
    return call("abs", number.type, number)


@function("sign(-4.5)", -1)
def sign(number: Number) -> Expr:
    """-1, 0 or 1."""
    tests = (op.lt(number, 0), op.eq(number, 0), op.gt(number, 0))
    return op.case([(test, literal(value)) for value, test in enumerate(tests, -1)])


@function("round(2.675, 2)", 2.68)
def round_(number: Number, digits: int = 0) -> Expr:
    """The nearest number with that many decimal places; halves go away from zero."""
    return rounded(number, digits)


@function("floor(-2.5)", -3.0)
def floor(number: Number) -> Expr:
    """The nearest whole number at or below."""
    return whole("floor", number)


@function("ceil(2.1)", 3.0)
def ceil(number: Number) -> Expr:
    """The nearest whole number at or above."""
    return whole("ceil", number)


@function("trunc(-2.7)", -2.0)
def trunc(number: Number) -> Expr:
    """The number without its fraction."""
    return whole("truncate", number)


@function("mod(-7, 2)", -1)
def mod(number: Number, divisor: Number) -> Expr:
    """What is left after dividing, with the sign of the number; the same as `%`."""
    return op.remainder(number, divisor)


@function("quotient(-7, 2)", -3)
def quotient(number: Int, divisor: Int) -> Expr:
    """One whole number divided by another, without the fraction."""
    return op.quotient(number, divisor)


@function("pi()", math.pi)
def pi() -> Expr:
    """The ratio of a circle's circumference to its diameter."""
    return literal(math.pi)


@function("is_finite(1.5)", True)
def is_finite(number: Float) -> Expr:
    """Whether a number is neither NaN nor infinite."""
    return op.lt(abs_(number), math.inf)


@function("log(8, 2)", 3.0)
def log(number: Float, base: Float) -> Expr:
    """The logarithm to a base."""
    return op.divide(call("ln", FLOAT, number), call("ln", FLOAT, base))


_same = partial(primitive, "maths")
_same(BOOL, "Whether a float is NaN.", "is_nan(sqrt(-1))", True, number=Float)
_same(FLOAT, "A number to a power; also `^`.", "power(2, 10)", 1024.0, base=Float, exponent=Float)
_same(FLOAT, "The square root; NaN below zero.", "sqrt(2.25)", 1.5, number=Float)
_same(FLOAT, "e to a power.", "exp(0)", 1.0, number=Float)
_same(FLOAT, "The natural logarithm; NaN below zero.", "ln(1)", 0.0, number=Float)
_same(FLOAT, "The logarithm to base 10; NaN below zero.", "log10(1000)", 3.0, number=Float)
_same(FLOAT, "The sine of an angle in radians.", "sin(0)", 0.0, angle=Float)
_same(FLOAT, "The cosine of an angle in radians.", "cos(0)", 1.0, angle=Float)
_same(FLOAT, "The tangent of an angle in radians.", "tan(0)", 0.0, angle=Float)
_same(FLOAT, "The angle with this sine.", "asin(0)", 0.0, number=Float)
_same(FLOAT, "The angle with this cosine.", "acos(1)", 0.0, number=Float)
_same(FLOAT, "The angle with this tangent.", "atan(0)", 0.0, number=Float)
_same(FLOAT, "The angle of the point (x, y).", "atan2(0, 1)", 0.0, y=Float, x=Float)
