"""What the nodes that read each row as a link between two items have in common."""

from headrace.errors import HeadraceError
from headrace.plan.expressions import Expr
from headrace.plan.schema import Schema
from headrace.plan.widening import conversion_hint, widen, wider


def ends(schema: Schema, a: str, b: str) -> tuple[Expr, Expr]:
    """The two columns, as one type."""
    if a == b:
        raise HeadraceError(f'"{a}" is chosen twice', "Choose a column for each end of a link.")
    schema.keys_for("link by", [a, b])
    if not (type := wider(schema[a], schema[b])):
        raise HeadraceError(
            f'cannot link "{a}", which is {schema[a]}, with "{b}", which is {schema[b]}',
            conversion_hint(schema[a], schema[b]),
            about=a,
        )
    return widen(schema.column(a), type), widen(schema.column(b), type)
