from typing import Any

from pydantic import Field

from headrace.errors import HeadraceError
from headrace.nodes.node import Node
from headrace.plan.expressions import Expr
from headrace.plan.operators import coalesce
from headrace.plan.relations import Relation
from headrace.plan.rows import with_columns
from headrace.plan.schema import Schema
from headrace.plan.values import literal_beside, type_of
from headrace.plan.widening import wider


class FillNull(Node):
    """Put a value where there is none."""

    columns: dict[str, Any] = Field({}, description="Column: value, read as the column's type")
    value: Any = Field(None, description="For every other column of this value's kind")

    def plan(self, table: Relation) -> Relation:
        if not self.columns and self.value is None:
            raise HeadraceError("give a value, or one for each of some columns")
        values = dict.fromkeys(self._fitting(table.schema), self.value) | self.columns
        columns = table.schema.columns(values)
        return with_columns(
            table, {n: _filled(n, columns[n], value) for n, value in values.items()}
        )

    def _fitting(self, schema: Schema) -> list[str]:
        if self.value is None:
            return []
        kind = type_of(self.value)
        names = [name for name, type in schema.items() if wider(type, kind)]
        if not names:
            self.context.warn(f"the value is {kind}, and no column is, so it fills nothing")
        return names


def _filled(name: str, column: Expr, value: Any) -> Expr:
    try:
        return coalesce(column, literal_beside(value, column.type))
    except HeadraceError as error:
        raise HeadraceError(f'column "{name}": {error}', about=name) from None
