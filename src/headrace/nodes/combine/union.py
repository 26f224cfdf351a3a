from typing import Literal

from pydantic import Field

from headrace.errors import HeadraceError
from headrace.nodes.node import Node
from headrace.plan.relations import Relation
from headrace.plan.stacking import stack
from headrace.plan.types import NULL


class Union(Node):
    """Put tables one under another, matching columns by name."""

    strategy: Literal["relaxed", "strict"] = Field(
        "relaxed",
        description="Relaxed fills missing columns and widens numbers; strict does neither",
    )

    def plan(self, first: Relation, *others: Relation) -> Relation:
        names = [f'"{name}"' for name in self.context.input_names]
        if self.strategy == "strict":
            for other, name in zip(others, names[1:], strict=True):
                _require_equal(first, names[0], other, name)
        return stack([first, *others], names)


def _require_equal(first: Relation, first_name: str, other: Relation, other_name: str) -> None:
    for column in first.schema | other.schema:
        a, b = (table.schema.get(column, "missing") for table in (first, other))
        if a != b and ("missing" in (a, b) or NULL not in (a, b)):
            raise HeadraceError(
                f'column "{column}" is {a} in {first_name}, but {b} in {other_name}',
                "Make them equal, or set strategy to relaxed.",
            )
