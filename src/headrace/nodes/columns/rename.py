from pydantic import Field

from headrace.nodes.node import Node
from headrace.nodes.settings import Name
from headrace.plan.relations import Relation
from headrace.plan.rows import rename


class Rename(Node):
    """Give columns new names, all at once, so two can swap."""

    mapping: dict[str, Name] = Field(description="Old name: new name")

    def plan(self, table: Relation) -> Relation:
        return rename(table, self.mapping)
