from pydantic import Field

from headrace.nodes.node import Node
from headrace.plan import relations
from headrace.plan.relations import Relation


class Limit(Node):
    """Keep the first rows."""

    n: int = Field(ge=0, description="How many")

    def plan(self, table: Relation) -> Relation:
        return relations.Limit(table, self.n)
