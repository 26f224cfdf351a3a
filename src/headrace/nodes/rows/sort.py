from pydantic import Field

from headrace.nodes.node import Node
from headrace.nodes.ordering import sort_keys
from headrace.plan import relations
from headrace.plan.relations import Relation


class Sort(Node):
    """Order the rows. Ties keep their order, and nulls come last."""

    by: list[str] = Field(min_length=1, description="The columns to order by")
    descending: list[bool] = Field([False], description="One flag, or one for each column")

    def plan(self, table: Relation) -> Relation:
        keys = table.schema.keys_for("sort by", self.by)
        return relations.Sort(table, sort_keys(keys, self.descending))
