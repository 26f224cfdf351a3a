from itertools import cycle
from typing import ClassVar

from headrace.nodes.node import Listing, Node
from headrace.nodes.ordering import sort_keys
from headrace.nodes.settings import Column, setting
from headrace.nodes.wording import phrase
from headrace.plan import relations
from headrace.plan.relations import Relation


class Sort(Node):
    """Put the rows in order. Ties keep their order, and empty cells come last."""

    listing: ClassVar = Listing(
        "Sort", "order by, arrange, ascending, descending, a to z, largest to smallest", 2
    )

    by: list[Column] = setting("Columns to sort by", "Later ones settle ties", min_length=1)
    descending: list[bool] = setting(
        "Largest first", "One choice for all columns, or one for each", [False]
    )

    def summary(self) -> str:
        keys = zip(self.by, cycle(self.descending or [False]))
        return phrase("by", [f"{name} {'↓' if down else '↑'}" for name, down in keys if name])

    def plan(self, table: Relation) -> Relation:
        keys = table.schema.keys_for("sort by", self.by)
        return relations.Sort(table, sort_keys(keys, self.descending))
