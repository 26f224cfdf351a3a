from pydantic import Field

from headrace.nodes.node import Node
from headrace.plan.relations import Relation
from headrace.plan.rows import select


class Drop(Node):
    """Remove some columns."""

    columns: list[str] = Field(description="The columns to remove")

    def plan(self, table: Relation) -> Relation:
        return select(table, table.schema.without(self.columns))
