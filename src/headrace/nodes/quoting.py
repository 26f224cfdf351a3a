"""A row's values, for a message that the plan itself puts together."""

from collections.abc import Iterable

from headrace.plan import operators as op
from headrace.plan.casts import as_text
from headrace.plan.expressions import Expr, call, is_null, when
from headrace.plan.schema import Schema
from headrace.plan.types import INT, STRING
from headrace.plan.values import literal

_LONGEST = 60


def quoted(schema: Schema, names: Iterable[str]) -> Expr:
    """Text such as `id = 7, name = "Ann", left = null`."""
    parts: list[Expr | str] = []
    for name in names:
        parts += [f"{', ' * bool(parts)}{name} = ", _shown(schema.column(name))]
    return op.join_text(*parts) if parts[1:] else literal("")


def _shown(value: Expr) -> Expr:
    if value.type.is_nested or value.type.kind == "binary":
        text = when(op.not_(is_null(value)), literal("…"))
    elif value.type == STRING:
        cut = op.join_text(call("slice", STRING, value, literal(0), literal(_LONGEST)), "…")
        text = op.join_text('"', when(op.gt(call("length", INT, value), _LONGEST), cut, value), '"')
    else:
        text = as_text(value)
    return op.coalesce(text, literal("null"))


def counted(count: Expr, noun: str) -> Expr:
    return op.join_text(
        as_text(count), when(op.eq(count, 1), literal(f" {noun}"), literal(f" {noun}s"))
    )


def joined(separator: str, texts: Iterable[Expr]) -> Expr:
    """The texts that are not null, with the separator between them."""
    return call("concat_present", STRING, *texts, options=(separator,))
