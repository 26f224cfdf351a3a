from typing import Literal

from pydantic import Field

from headrace.errors import HeadraceError
from headrace.nodes.aggregation import AggregateFunc, Aggregation
from headrace.nodes.node import Node
from headrace.nodes.ordering import sort_keys
from headrace.nodes.settings import Name
from headrace.plan.measures import Request, window
from headrace.plan.relations import Relation, SortKey
from headrace.plan.schema import Schema, distinct

WindowFunc = Literal[
    "row_number", "rank", "dense_rank", "lag", "lead",
    "cum_sum", "cum_count", "cum_min", "cum_max",
    "rolling_sum", "rolling_mean", "rolling_min", "rolling_max", "rolling_std",
]  # fmt: skip
_RANKS = ("rank", "dense_rank")


class WindowColumn(Aggregation):
    name: Name = Field(description="A new column, or one to replace")
    func: Literal[WindowFunc, AggregateFunc] = Field(  # type: ignore[assignment]
        description="An aggregate covers the whole partition"
    )
    offset: int = Field(1, ge=0, lt=2**31, description="For lag and lead: how many rows away")
    size: int | None = Field(
        None, ge=1, lt=2**31, description="For rolling: rows, ending at this one"
    )

    def request(self, schema: Schema) -> Request:
        kind, _, func = self.func.partition("_")
        if self.func in ("row_number", *_RANKS):
            return Request(self.func)
        if (kind == "rolling") != (self.size is not None):
            raise HeadraceError(f"{self.func} {'takes no' if self.size else 'needs a'} size")
        value = None if self.column is None else schema.column(self.column)
        if kind in ("lag", "lead"):
            return Request("lag", value, self.offset if kind == "lag" else -self.offset)
        if kind in ("cum", "rolling"):
            return Request(func, value, frame=self.size or "running")
        return super().request(schema)


class Window(Node):
    """Add columns that look at other rows: ranks, running totals, earlier values, group totals."""

    columns: list[WindowColumn] = Field(min_length=1, description="The columns to add")
    partition_by: list[str] = Field([], description="Start afresh for each value of these")
    order_by: list[str] = Field([], description="By default, and among ties, the input's order")
    descending: list[bool] = Field([False], description="One flag, or one for each of `order_by`")

    def plan(self, table: Relation) -> Relation:
        distinct(column.name for column in self.columns)
        requests = {column.name: column.request(table.schema) for column in self.columns}
        return window(table, self.partition_by, self._order(), requests)

    def _order(self) -> list[SortKey]:
        for column in self.columns:
            if column.func in _RANKS and not self.order_by:
                raise HeadraceError(f"{column.func} needs order_by, the columns to rank by")
            if column.func in (*_RANKS, "row_number") and column.column not in (
                None,
                *self.order_by[:1],
            ):
                raise HeadraceError(f"{column.func} follows order_by, and takes no column")
        return sort_keys(self.order_by, self.descending)
