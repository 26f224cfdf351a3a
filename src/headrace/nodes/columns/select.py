from pydantic import Field

from headrace.nodes.node import Node
from headrace.plan.relations import Relation
from headrace.plan.rows import select


class Select(Node):
    """Keep some columns, in the order given."""

    columns: list[str] = Field(min_length=1, description="The columns to keep")

    def plan(self, table: Relation) -> Relation:
        return select(table, self.columns)
