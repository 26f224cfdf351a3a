from typing import Literal

from pydantic import Field

from headrace.nodes.node import Node
from headrace.plan.relations import Distinct, Relation


class Unique(Node):
    """Remove repeated rows. Nulls count as equal."""

    subset: list[str] = Field([], description="The columns to compare; all if empty")
    keep: Literal["first", "last", "none"] = Field("first", description="Which of equal rows stays")

    def plan(self, table: Relation) -> Relation:
        return Distinct(table, list(table.schema.only(self.subset or table.schema)), self.keep)
