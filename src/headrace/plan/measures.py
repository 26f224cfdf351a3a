"""Aggregates and window functions: what each accepts and gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from headrace.errors import HeadraceError
from headrace.plan import moments
from headrace.plan.casts import as_text, cast
from headrace.plan.expressions import Column, Expr, call, or_fail
from headrace.plan.relations import Aggregate, Frame, Measure, Relation, SortKey, Window
from headrace.plan.rows import project, with_columns
from headrace.plan.schema import distinct, unused
from headrace.plan.types import (
    BOOL,
    DURATION,
    FLOAT,
    INT,
    MAX_DIGITS,
    NULL,
    STRING,
    Type,
    decimal,
    list_of,
)

_OF_FLOATS = ("mean", "percentile", "std", "var")
_OF_ROWS = ("count", "row_number", "rank", "dense_rank")


@dataclass(frozen=True)
class Request:
    """A measure as a node asks for it: of any expression, before its types are settled."""

    func: str
    value: Expr | None = None
    option: Any = None
    frame: Frame = None


def aggregate(table: Relation, keys: Sequence[str], requests: Mapping[str, Request]) -> Relation:
    keys = table.schema.keys_for("group by", keys)
    if not distinct([*keys, *requests]):
        raise HeadraceError("choose a column to group by, or something to compute")
    return _measure(table, keys, requests, lambda rows, measures: Aggregate(rows, keys, measures))


def window(
    table: Relation,
    partition: Sequence[str],
    order: Sequence[SortKey],
    requests: Mapping[str, Request],
) -> Relation:
    """The table with a column for each request, which replaces any of the same name."""
    partition = table.schema.keys_for("partition by", partition)
    table.schema.keys_for("order by", (key.column for key in order))
    return _measure(
        table,
        table.schema,
        requests,
        lambda rows, measures: Window(rows, partition, order, measures),
    )


def _measure(
    table: Relation,
    kept: Sequence[str] | Mapping[str, Type],
    requests: Mapping[str, Request],
    build: Callable[[Relation, dict[str, Measure]], Relation],
) -> Relation:
    """Put each operand in a column, build the relation, then give each result its final type."""
    operands: dict[str, Expr] = {}
    measures: dict[str, Measure] = {}
    results = table.schema.columns(kept)
    for number, (name, request) in enumerate(requests.items()):
        operand = _operand(request)
        column = operand.name if isinstance(operand, Column) else None
        if operand and column is None:
            column = unused(f"operand{number}_", table.schema)
            operands[column] = operand
        type = _type(request.func, operand)
        working = unused(f"measure{number}_", table.schema)
        measures[working] = Measure(request.func, column, type, request.option, request.frame)
        results[name] = _finished(name, request, operand, Column(type, working))
    return project(build(with_columns(table, operands), measures), results)


def _operand(request: Request) -> Expr | None:
    func, value = request.func, request.value
    if value is None:
        if func not in _OF_ROWS:
            raise HeadraceError(f"{func} needs a column")
        return None
    if func == "sum" or func in _OF_FLOATS:
        if value.type == DURATION and func != "var":
            value = moments.ticks(value)
        if value.type.is_number or value.type in (BOOL, NULL):
            exact = value.type if value.type.is_number else INT
            return cast(value, exact if func == "sum" else FLOAT)
    elif not value.type.is_nested or func in ("count", "first", "last", "lag", "list"):
        return as_text(value) if func == "concat" else value
    name = f'"{value.name}"' if isinstance(value, Column) else "a value"
    hint = "Change its type first, with a cast node." if value.type == STRING else ""
    raise HeadraceError(f"cannot take the {func} of {name}, which is {value.type}", hint)


def _type(func: str, operand: Expr | None) -> Type:
    if operand is None or func in ("count", "n_unique"):
        return INT
    if func == "list":
        return list_of(operand.type)
    if func == "sum" and operand.type != FLOAT:
        return decimal(MAX_DIGITS, operand.type.scale)
    return operand.type


def _finished(name: str, request: Request, operand: Expr | None, result: Expr) -> Expr:
    if request.func == "sum" and operand and operand.type == INT:
        after = ", which is past 64 bits\n  Cast the column to decimal(38,0) or float first."
        narrow = call("try_cast", INT, result, options=(INT,))
        result = or_fail(narrow, result, f'the sum "{name}" is ', after)
    if request.value and request.value.type == DURATION and request.func in ("sum", *_OF_FLOATS):
        return moments.from_ticks(cast(result, INT), DURATION)
    return result
