"""Formulas written with Python's operators."""

import datetime as dt
import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NoReturn

from headrace.errors import HeadraceError
from headrace.formula.parameters import as_plain_text
from headrace.formula.tokens import quote_column
from headrace.plan.values import digits_of, text_of, type_of


def _operator(symbol: str, reflected: bool = False) -> Callable[["Expression", Any], "Expression"]:
    def apply(self: "Expression", other: Any) -> "Expression":
        if other is None and symbol in ("=", "!="):
            raise HeadraceError("nothing compares with None", "Use is_null() or is_not_null().")
        left, right = (lit(other), self) if reflected else (self, lit(other))
        # A chain such as a + b + c needs no brackets, and could run out of nesting with them.
        first = left.formula if left.symbol == symbol in ("+", "*", "and", "or") else left.operand
        return Expression(f"{first} {symbol} {right.operand}", symbol)

    return apply


@dataclass(frozen=True, eq=False)
class Expression:
    """Usable wherever a node takes a formula. Combine conditions with `&`, `|` and `~`."""

    formula: str
    symbol: str | None = None
    # Set for a column alone, which can also stand where a node takes a column's name.
    column: str | None = None

    @property
    def operand(self) -> str:
        return f"({self.formula})" if self.symbol else self.formula

    __eq__, __ne__ = _operator("="), _operator("!=")  # type: ignore[assignment]
    __lt__, __le__, __gt__, __ge__ = map(_operator, ("<", "<=", ">", ">="))
    __add__, __sub__, __mul__, __truediv__, __mod__ = map(_operator, "+-*/%")
    __radd__, __rsub__, __rmul__, __rtruediv__, __rmod__ = map(_operator, "+-*/%", [True] * 5)
    __and__, __or__ = _operator("and"), _operator("or")
    __rand__, __ror__ = _operator("and", True), _operator("or", True)
    __pow__, __rpow__ = _operator("^"), _operator("^", True)

    def is_null(self) -> "Expression":
        return Expression(f"{self.operand} is null", "is")

    def is_not_null(self) -> "Expression":
        return Expression(f"{self.operand} is not null", "is")

    def __invert__(self) -> "Expression":
        return Expression(f"not {self.operand}", "not")

    def __neg__(self) -> "Expression":
        return Expression(f"-{self.operand}", "-")

    def __bool__(self) -> NoReturn:
        raise HeadraceError(
            "a formula is not true or false yet", "Use &, | and ~ for and, or and not."
        )

    def __str__(self) -> str:
        return self.formula


def col(name: str) -> Expression:
    """A column."""
    return Expression(quote_column(name), column=name)


def lit(value: Any) -> Expression:
    """A constant."""
    if isinstance(value, Expression):
        return value
    text = "null" if value is None else text_of(value)
    if isinstance(value, str):
        return Expression("'" + as_plain_text(value).replace("'", "''") + "'")
    if isinstance(value, dt.timedelta):
        return Expression(f"to_duration({value.total_seconds()})")
    if isinstance(value, int | None) or (isinstance(value, float) and math.isfinite(value)):
        return Expression(text, "-" if text.startswith("-") else None)
    type = digits_of(value) if isinstance(value, Decimal) and value.is_finite() else type_of(value)
    if type.kind in ("date", "time", "datetime") and not type.zone:
        return Expression(f"{type} '{text}'")
    if type.kind == "binary":
        raise HeadraceError("a formula cannot hold bytes")
    return Expression(f"cast('{text}' as {type})")
