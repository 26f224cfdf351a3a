"""The settings for one aggregate, shared by the nodes that summarise."""

from typing import Literal

from pydantic import Field

from headrace.errors import HeadraceError
from headrace.nodes.settings import Settings
from headrace.plan.measures import Request
from headrace.plan.schema import Schema

AggregateFunc = Literal[
    "sum", "mean", "min", "max", "count", "n_unique", "median", "percentile", "std", "var",
    "first", "last", "concat",
]  # fmt: skip


class Aggregation(Settings):
    column: str | None = Field(None, description="Without one, `count` counts rows")
    func: AggregateFunc = Field(description="Nulls are skipped")
    percent: float | None = Field(None, ge=0, le=100, description="For percentile: 0 to 100")
    separator: str = Field(", ", description="For concat")

    def request(self, schema: Schema) -> Request:
        value = None if self.column is None else schema.column(self.column)
        if (self.func == "percentile") != (self.percent is not None):
            raise HeadraceError("percentile, and nothing else, takes a percent from 0 to 100")
        if self.func in ("median", "percentile"):
            return Request("percentile", value, 0.5 if self.percent is None else self.percent / 100)
        return Request(self.func, value, self.separator if self.func == "concat" else None)
