from pydantic import Field

from headrace.nodes.aggregation import Aggregation
from headrace.nodes.node import Node
from headrace.nodes.settings import Name
from headrace.plan.measures import aggregate
from headrace.plan.relations import Relation
from headrace.plan.schema import distinct


class Total(Aggregation):
    alias: Name | None = Field(None, description="The result's name; by default `amount_sum`")

    @property
    def name(self) -> str:
        return self.alias or (self.func if self.column is None else f"{self.column}_{self.func}")


class GroupBy(Node):
    """One row for each group, with totals."""

    by: list[str] = Field([], description="The columns to group by; with none, there is one row")
    aggregations: list[Total] = Field([], description="What to compute for each group")

    def plan(self, table: Relation) -> Relation:
        distinct(total.name for total in self.aggregations)
        return aggregate(
            table, self.by, {t.name: t.request(table.schema) for t in self.aggregations}
        )
