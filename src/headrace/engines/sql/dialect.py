"""How one database spells the plan's types, primitives and measures.

In SQL a datetime with a zone is held as its clock time in UTC, and a duration as microseconds.
The plan knows which is which, so no database's session zone or interval rules come into play.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from headrace.engines.failures import marks
from headrace.plan.expressions import Call, Column, Expr, Literal
from headrace.plan.graph import fold
from headrace.plan.types import STRING, Type
from headrace.plan.values import literal

# A template over the inputs and then the options, all as SQL; or a function of the inputs as
# SQL and the options as they are.
Rule = str | Callable[..., str]


def _case(*inputs: str) -> str:
    branches = zip(inputs[:-1:2], inputs[1::2], strict=True)
    return f"CASE {' '.join(f'WHEN {a} THEN {b}' for a, b in branches)} ELSE {inputs[-1]} END"


def variadic(name: str) -> Rule:
    return lambda *inputs: f"{name}({', '.join(inputs)})"


_OPERATORS = {"eq": "=", "ne": "<>", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_OPERATORS |= {"and": "AND", "or": "OR", "add": "+", "subtract": "-", "multiply": "*"}
_OPERATORS |= {"multiply_decimals": "*", "divide": "/", "remainder": "%"}
_FUNCTIONS = ["coalesce", "greatest", "least", "abs", "sqrt", "exp", "ln", "log10", "power"]
_FUNCTIONS += ["sin", "cos", "tan", "asin", "acos", "atan", "atan2", "upper", "lower", "replace"]

STANDARD_RULES: dict[str, Rule] = {
    **{name: f"({{0}} {symbol} {{1}})" for name, symbol in _OPERATORS.items()},
    **{name: variadic(name) for name in _FUNCTIONS},
    **{name: f"EXTRACT({name} FROM {{0}})" for name in ("year", "month", "day", "hour", "minute")},
    "not": "(NOT {0})",
    "is_null": "({0} IS NULL)",
    "is_in": "({0} IN ({1}))",
    "case": _case,
    "negate": "(- {0})",
    "floor": "floor({0})",
    "ceil": "ceil({0})",
    "round": "round({0}, {1})",
    "cast": "CAST({0} AS {1})",
    "concat": lambda *parts: f"({' || '.join(parts)})",
    "length": "char_length({0})",
    "slice": "substring({0}, {1} + 1, {2})",
    "replace_each": variadic("replace"),
    "find": "POSITION({1} IN {0})",
    "change_zone": "{0}",
    "duration_ticks": "{0}",
    "ticks_duration": "{0}",
}

# Templates over the column {0} and the option {1}. {order} is "ORDER BY …" inside an aggregate.
# Where a window spells one differently, that is under the name and " over". There, for
# `first` and `last`, {place} is a column that numbers the rows in the window's order.
STANDARD_MEASURES: dict[str, str] = {
    **{name: f"{name}({{0}})" for name in ("sum", "min", "max", "count")},
    **{name: f"{name}()" for name in ("row_number", "rank", "dense_rank")},
    "mean": "avg({0})",
    "n_unique": "count(DISTINCT {0})",
    "std": "stddev_samp({0})",
    "var": "var_samp({0})",
    "lag": "lag({0}, {1})",
}


@dataclass(frozen=True)
class Dialect:
    rules: Mapping[str, Rule]
    measures: Mapping[str, str]
    type_name: Callable[[Type], str]
    constant: Callable[[Literal], str]
    # Templates for the clauses that standard SQL lacks.
    asof_join: str
    unnest: str
    # The items of a list as rows, and their positions. An empty or null list gives one row.
    explode: tuple[str, str]

    def expression(self, expression: Expr, names: Mapping[str, str]) -> str:
        """An expression's SQL, given the SQL name of each column."""

        def compile(part: Expr, inputs: list[str]) -> str:
            if isinstance(part, Column):
                return names[part.name]
            if isinstance(part, Literal):
                return self.constant(part)
            assert isinstance(part, Call)
            options = marks(part) if part.name == "or_fail" else part.options
            rule = self.rules[part.name]
            if callable(rule):
                return self.typed(rule(*inputs, *options), part.type)
            return self.typed(rule.format(*inputs, *map(self.option, options)), part.type)

        return fold(expression, compile)

    def typed(self, sql: str, type: Type) -> str:
        """Databases have their own ideas of a number's width; the plan's type holds."""
        return f"CAST({sql} AS {self.type_name(type)})" if type.kind in ("int", "decimal") else sql

    def option(self, option: Any) -> str:
        if isinstance(option, tuple):
            return ", ".join(map(self.constant, option))
        if isinstance(option, Type):
            return self.type_name(option)
        if isinstance(option, str):
            return self.constant(Literal(STRING, option))
        return str(option) if isinstance(option, int) else self.constant(literal(option))
