"""Logic"""

from headrace.errors import HeadraceError
from headrace.plan import expressions
from headrace.plan import operators as op
from headrace.plan.expressions import Expr, call, null, when
from headrace.plan.functions.table import Test, function
from headrace.plan.types import BOOL, FLOAT, STRING
from headrace.plan.values import SPACES, literal
from headrace.plan.widening import unify

_NOTHING = null()


@function("if(7 > 5, 'big', 'small')", "big")
def if_(test: Test, then: Expr, otherwise: Expr = _NOTHING) -> Expr:
    """One value where the test is true, the other where it is false or null."""
    return op.case([(test, then)], otherwise)


@function("coalesce(null, 2, 3)", 2)
def coalesce(*values: Expr) -> Expr:
    """The first value that is not null."""
    return op.coalesce(*values)


@function("ifnull(null, 'none')", "none")
def ifnull(value: Expr, fallback: Expr) -> Expr:
    """The value, or the fallback where it is null."""
    return op.coalesce(value, fallback)


@function("nullif('n/a', 'n/a')", None)
def nullif(value: Expr, marker: Expr) -> Expr:
    """The value, or null where it equals the marker."""
    return when(op.not_true(op.eq(value, marker)), value)


@function("is_null(null)", True)
def is_null(value: Expr) -> Expr:
    """Whether there is no value."""
    return expressions.is_null(value)


@function("is_empty('  ')", True)
def is_empty(value: Expr) -> Expr:
    """Whether a value is null, or text with nothing but spaces."""
    if value.type != STRING:
        return expressions.is_null(value)
    return op.not_true(op.ne(call("trim", STRING, value, options=(SPACES,)), ""))


@function("greatest(3, null, 8)", 8)
def greatest(*values: Expr) -> Expr:
    """The largest value; nulls are skipped."""
    result = _extreme("greatest", values)
    if result.type != FLOAT:
        return result
    # NaN is above every number, but Polars skips it.
    any_nan = op.or_(*(call("is_nan", BOOL, value) for value in result.inputs))
    return when(any_nan, literal(float("nan")), result)


@function("least(3, null, 8)", 3)
def least(*values: Expr) -> Expr:
    """The smallest value; nulls are skipped."""
    return _extreme("least", values)


def _extreme(name: str, values: tuple[Expr, ...]) -> Expr:
    inputs = unify(values, "compare")
    if inputs[0].type.is_nested:
        raise HeadraceError(f"cannot compare one {inputs[0].type} with another")
    return call(name, inputs[0].type, *inputs)
