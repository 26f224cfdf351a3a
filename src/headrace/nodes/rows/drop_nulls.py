from pydantic import Field

from headrace.nodes.node import Node
from headrace.plan.expressions import is_null
from headrace.plan.operators import not_, or_
from headrace.plan.relations import Relation
from headrace.plan.rows import where


class DropNulls(Node):
    """Remove the rows that have a null."""

    subset: list[str] = Field([], description="The columns to look at; all if empty")

    def plan(self, table: Relation) -> Relation:
        columns = table.schema.columns(self.subset or None).values()
        return where(table, not_(or_(*map(is_null, columns))))
