from pydantic import Field

from headrace.nodes.node import Node
from headrace.nodes.settings import Formula, Name, Settings
from headrace.plan.expressions import Expr
from headrace.plan.relations import Relation
from headrace.plan.rows import with_columns
from headrace.plan.schema import Schema


class Computed(Settings):
    name: Name = Field(description="A new column, or one to replace")
    expr: Formula = Field(description="Its formula")


class Compute(Node):
    """Add or replace columns with formulas. Later ones see earlier ones."""

    columns: list[Computed] = Field(min_length=1, description="The columns to compute")

    def plan(self, table: Relation) -> Relation:
        schema = Schema(table.schema)
        together: dict[str, Expr] = {}
        for column in self.columns:
            value = self.formula(column.expr, schema)
            if not value.columns().isdisjoint(together):
                table, together = with_columns(table, together), {}
            together[column.name] = value
            schema[column.name] = value.type
        return with_columns(table, together)
