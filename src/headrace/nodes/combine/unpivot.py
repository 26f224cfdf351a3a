from pydantic import Field

from headrace.errors import HeadraceError
from headrace.nodes.node import Node
from headrace.nodes.settings import Name
from headrace.plan import relations
from headrace.plan.relations import Relation
from headrace.plan.rows import with_columns
from headrace.plan.schema import distinct
from headrace.plan.stacking import shared_type
from headrace.plan.widening import widen


class Unpivot(Node):
    """Turn columns into rows of name and value."""

    index: list[str] = Field([], description="Columns to keep as they are")
    on: list[str] = Field([], description="Columns to turn into rows; all others if empty")
    variable_name: Name = Field("variable", description="The new column for their names")
    value_name: Name = Field("value", description="The new column for their values")

    def plan(self, table: Relation) -> Relation:
        on = table.schema.columns(self.on or table.schema.without(self.index))
        if not on:
            raise HeadraceError("every column is in the index, so none is left to turn into rows")
        distinct([*self.index, *(self.on or on)])
        distinct([*self.index, self.variable_name, self.value_name])
        types = {f'"{name}"': column.type for name, column in on.items()}
        type = shared_type("the values are", types, "Cast the columns to one type first.")
        alike = with_columns(table, {name: widen(column, type) for name, column in on.items()})
        return relations.Unpivot(alike, self.index, list(on), self.variable_name, self.value_name)
