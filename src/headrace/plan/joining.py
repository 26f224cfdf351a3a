"""Matching two tables: the names and types of what results, and the rows that are left over."""

from collections.abc import Sequence
from itertools import chain

from headrace.errors import HeadraceError
from headrace.plan import operators as op
from headrace.plan.casts import as_text
from headrace.plan.expressions import Expr, is_null, when
from headrace.plan.measures import Request, aggregate, window
from headrace.plan.relations import AsofJoin, Assert, Distinct, Join, JoinKind, Limit, Relation
from headrace.plan.rows import project, select, where, with_columns
from headrace.plan.schema import Schema, unused
from headrace.plan.types import BINARY, Type
from headrace.plan.values import literal
from headrace.plan.widening import conversion_hint, widen, wider

# A condition cannot be cut into working columns, as other formulas are.
_MOST_SIZE = 20_000
_MOST_DEPTH = 60

Tables = tuple[Relation, Relation, Relation]


class Matching:
    """Two tables and their key pairs. Keys in `merged` have one name, and appear once."""

    def __init__(
        self,
        left: Relation,
        right: Relation,
        keys: Sequence[tuple[str, str]],
        merged: Sequence[str],
    ) -> None:
        self.named_keys, self.merged = keys, merged
        self.own_left, self.own_right = left.schema, right.schema
        taken = {*left.schema, *right.schema}
        # Inside the join, each right column has a name that no left column has.
        self.right_names: dict[str, str] = {}
        for name in right.schema:
            new = name
            while name in left.schema and new in taken:
                new += "_right"
            taken.add(new)
            self.right_names[name] = new
        lefts = left.schema.columns()
        rights: dict[str, Expr] = {
            new: right.schema.column(name) for name, new in self.right_names.items()
        }
        self.schema = Schema(
            {name: value.type for name, value in chain(lefts.items(), rights.items())}
        )
        self.keys = []
        for number, (a, b) in enumerate(keys):
            type = _key_type(left.schema, a, right.schema, b)
            pair = [a, self.right_names[b]]
            for side, columns in enumerate((lefts, rights)):
                if (value := columns[pair[side]]).type != type:
                    pair[side] = unused(f"key{number}_{side}_", taken)
                    columns[pair[side]] = widen(value, type)
            self.keys.append((pair[0], pair[1]))
        self.left, self.right = project(left, lefts), project(right, rights)

    def require_unique(self, left: bool, right: bool) -> None:
        if left:
            self.left = self._unique(self.left, 0)
        if right:
            self.right = self._unique(self.right, 1)

    def _unique(self, table: Relation, side: int) -> Relation:
        keys = list(dict.fromkeys(pair[side] for pair in self.keys))
        count = unused("count", table.schema)
        groups = aggregate(_with_keys(table, keys), keys, {count: Request("count")})
        repeated = Limit(where(groups, op.gt(groups.schema.column(count), 1)), 1)
        values: list[tuple[str, Expr]] = [
            (f"{', ' * bool(at)}{named[side]} = ", _shown(groups.schema.column(pair[side])))
            for at, (named, pair) in enumerate(zip(self.named_keys, self.keys, strict=True))
        ]
        message = op.join_text(
            f"the {('left', 'right')[side]} input should have each key once, but has ",
            as_text(groups.schema.column(count)),
            " rows with ",
            *(part for pair in values for part in pair),
            "\n  Remove the repeats with a unique node, add a key, or change validate.",
        )
        return Assert(table, project(repeated, {"fault": message}))

    def join(self, how: JoinKind, test: Expr | None) -> Tables:
        """The joined rows, the unmatched left rows and the unmatched right rows."""
        if test:
            test = op.condition(test)
            if test.size > _MOST_SIZE or test.depth > _MOST_DEPTH:
                raise HeadraceError("the condition is too long", "Compute parts of it beforehand.")
        joined = Join(self.left, self.right, how, self.keys, test)
        mirrored = [(b, a) for a, b in self.keys]
        return (
            select(joined, self.own_left) if joined.only_filters else self._result(joined, how),
            select(Join(self.left, self.right, "anti", self.keys, test), self.own_left),
            self._as_right(Join(self.right, self.left, "anti", mirrored, test)),
        )

    def as_of(self, backward: bool, exact: bool, test: Expr | None) -> Tables:
        """As `join`. The last key pair orders the rows; a match that fails the test is none."""
        *by, on = self.keys
        if (type := self.left.schema[on[0]]).kind in ("string", "bool", "binary"):
            raise HeadraceError(
                f"an as-of join needs a date, time or number to order by, not {type}"
            )
        row = unused("row", self.left.schema, self.right.schema)
        right = window(self.right, [], [], {row: Request("row_number")})
        keys = list(dict.fromkeys(b for _, b in self.keys))
        candidates = Distinct(_with_keys(right, keys), keys, "last" if backward else "first")
        if backward:
            joined: Relation = AsofJoin(self.left, candidates, by, on, ">=" if exact else ">")
        else:
            joined = AsofJoin(self.left, candidates, by, on, "<=" if exact else "<")
        if test:
            passed = unused("passed", joined.schema)
            joined = with_columns(joined, {passed: op.condition(test)})
            columns = joined.schema.columns(right.schema).items()
            joined = with_columns(
                joined, {n: when(joined.schema.column(passed), v) for n, v in columns}
            )
        picked = unused("picked", right.schema)
        rows = project(joined, {picked: joined.schema.column(row)})
        return (
            self._result(joined, "left"),
            select(where(joined, is_null(joined.schema.column(row))), self.own_left),
            self._as_right(Join(right, rows, "anti", [(row, picked)])),
        )

    def _result(self, joined: Relation, how: JoinKind) -> Relation:
        columns = joined.schema.columns(self.schema)
        for name in dict.fromkeys(self.merged):
            theirs = columns.pop(self.right_names[name])
            if how in ("right", "full"):
                columns[name] = theirs if how == "right" else op.coalesce(columns[name], theirs)
        return project(joined, columns)

    def _as_right(self, table: Relation) -> Relation:
        return project(
            table, {name: table.schema.column(new) for name, new in self.right_names.items()}
        )


def _shown(key: Expr) -> Expr:
    return literal("the same bytes") if key.type == BINARY else as_text(key)


def _with_keys(table: Relation, keys: Sequence[str]) -> Relation:
    """The rows that can match at all."""
    return where(table, op.not_(op.or_(*map(is_null, table.schema.columns(keys).values()))))


def _key_type(left: Schema, a: str, right: Schema, b: str) -> Type:
    for side, schema, name in (("left", left, a), ("right", right, b)):
        try:
            schema.keys_for("join on", [name])
        except HeadraceError as error:
            raise HeadraceError(f"in the {side} input: {error}", about=name) from None
    if type := wider(left[a], right[b]):
        return type
    raise HeadraceError(
        f'cannot match "{a}", which is {left[a]}, with "{b}", which is {right[b]}',
        conversion_hint(left[a], right[b]),
        about=a,
    )
