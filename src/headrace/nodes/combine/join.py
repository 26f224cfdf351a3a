from typing import ClassVar, Literal

from pydantic import Field

from headrace.errors import HeadraceError
from headrace.nodes.node import MAIN, Node
from headrace.nodes.settings import Formula
from headrace.plan.joining import Matching
from headrace.plan.relations import Relation


class Join(Node):
    """Match the rows of two tables. The ports `left_unmatched` and `right_unmatched` have the
    rows of each side that found no partner."""

    ports: ClassVar = (MAIN, "left_unmatched", "right_unmatched")

    how: Literal["inner", "left", "right", "full", "semi", "anti", "cross", "asof"] = Field(
        "inner", description="Which rows to keep"
    )
    on: list[str] = Field(
        [], description="Key columns that both sides have; as-of: one, to order by"
    )
    left_on: list[str] = Field([], description="The left keys, where the names differ")
    right_on: list[str] = Field([], description="The right keys, in the same order")
    condition: Formula | None = Field(
        None, description="What a pair must also meet, such as a range"
    )
    cardinality: Literal["1:1", "m:1", "1:m", "m:m"] = Field(
        "m:m", alias="validate", description="Stop if a key is repeated on a side marked 1"
    )
    by: list[str] = Field([], description="As-of: keys that must be equal")
    left_by: list[str] = Field([], description="As-of: the left ones, where the names differ")
    right_by: list[str] = Field([], description="As-of: the right ones")
    direction: Literal["backward", "forward"] = Field(
        "backward", description="As-of: take the latest right row up to the left one, or the next"
    )
    exact: bool = Field(True, description="As-of: whether an equal value matches")

    def plan(self, left: Relation, right: Relation) -> dict[str, Relation]:
        on = _pairs("on", self.on, self.left_on, self.right_on)
        by = _pairs("by", self.by, self.left_by, self.right_by)
        self._check(on, by)
        matching = Matching(left, right, [*by, *on], merged=[*self.by, *self.on])
        matching.require_unique(left=self.cardinality[0] == "1", right=self.cardinality[2] == "1")
        test = None if self.condition is None else self.formula(self.condition, matching.schema)
        if self.how == "asof":
            tables = matching.as_of(self.direction == "backward", self.exact, test)
        else:
            tables = matching.join("inner" if self.how == "cross" else self.how, test)
        return dict(zip(self.ports, tables, strict=True))

    def _check(self, on: list[tuple[str, str]], by: list[tuple[str, str]]) -> None:
        if self.how == "asof":
            if len(on) != 1:
                raise HeadraceError(
                    "an as-of join needs exactly one column in on, such as a date",
                    "Keys that must be equal go in by.",
                )
        elif by or {"direction", "exact"} & self.model_fields_set:
            raise HeadraceError("by, direction and exact are only for an as-of join")
        elif self.how == "cross" and on:
            raise HeadraceError("a cross join has no keys")
        elif self.how != "cross" and not on and self.condition is None:
            raise HeadraceError(
                "choose the columns to join on", "For every pair, set how to cross."
            )
        if self.cardinality != "m:m" and not on:
            raise HeadraceError("validate needs keys")


def _pairs(
    setting: str, both: list[str], left: list[str], right: list[str]
) -> list[tuple[str, str]]:
    if len(left) != len(right):
        raise HeadraceError(f"left_{setting} and right_{setting} must name as many columns")
    return list(zip([*both, *left], [*both, *right], strict=True))
