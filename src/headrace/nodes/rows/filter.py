from typing import Any, ClassVar, Literal

from pydantic import Field

from headrace.errors import HeadraceError
from headrace.nodes.node import MAIN, Node
from headrace.nodes.settings import Formula
from headrace.plan import operators as op
from headrace.plan.expressions import Expr, is_null
from headrace.plan.functions import FUNCTIONS
from headrace.plan.relations import Relation
from headrace.plan.rows import where
from headrace.plan.schema import Schema
from headrace.plan.types import STRING
from headrace.plan.values import literal_beside

Operator = Literal[
    "eq", "ne", "gt", "ge", "lt", "le", "in", "not_in", "between",
    "contains", "starts_with", "ends_with", "is_null", "is_not_null",
]  # fmt: skip
_OF_TEXT = ("contains", "starts_with", "ends_with")


class Filter(Node):
    """Keep the rows for which a condition is true. The port `rejected` has every other row."""

    ports: ClassVar = (MAIN, "rejected")

    expr: Formula | None = Field(None, description="The condition; or use the next three")
    column: str | None = Field(None, description="The column to test")
    operator: Operator | None = Field(None, description="How to test it")
    value: Any = Field(None, description="A list for `in`; `[low, high]` for `between`")

    def plan(self, table: Relation) -> dict[str, Relation]:
        test = self._test(table.schema)
        return {MAIN: where(table, test), "rejected": where(table, op.not_true(test))}

    def _test(self, schema: Schema) -> Expr:
        if self.expr is not None and (self.column, self.operator, self.value) == (None,) * 3:
            return self.formula(self.expr, schema)
        if self.expr is not None or self.column is None or self.operator is None:
            raise HeadraceError("give either expr, or column and operator")
        column = schema.column(self.column)
        try:
            return self._compare(column, self.operator)
        except HeadraceError as error:
            raise HeadraceError(f'column "{self.column}": {error}', about=error.about) from None

    def _compare(self, column: Expr, operator: Operator) -> Expr:
        if operator in ("is_null", "is_not_null"):
            return is_null(column) if operator == "is_null" else op.not_(is_null(column))
        given = self.value if isinstance(self.value, list) else [self.value]
        values = [literal_beside(v, STRING if operator in _OF_TEXT else column.type) for v in given]
        if any(value.value is None for value in values):
            raise HeadraceError(f"{operator} needs a value", "To find empty cells, use is_null.")
        if operator in ("in", "not_in"):
            return (
                op.is_in(column, values) if operator == "in" else op.not_(op.is_in(column, values))
            )
        if len(values) != (2 if operator == "between" else 1):
            raise HeadraceError(
                f"{operator} takes {'[low, high]' if operator == 'between' else 'one value'}"
            )
        if operator == "between":
            return op.between(column, *values)
        if operator in _OF_TEXT:
            return FUNCTIONS[operator]([column, *values], self.context.parameters.now)
        return op.compare(operator, column, *values)
