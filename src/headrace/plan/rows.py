"""Building the row-by-row relations: choosing and computing columns, and filtering."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from headrace.errors import HeadraceError
from headrace.plan.expressions import Column, Expr
from headrace.plan.graph import fold
from headrace.plan.operators import condition
from headrace.plan.relations import Filter, Project, Relation
from headrace.plan.schema import distinct, unused

# An operation may repeat its operands, so a nested formula can grow exponentially when written
# out. Parts past these bounds become working columns, which keeps every engine's work linear.
_MOST_SIZE = 300
_MOST_DEPTH = 14


def project(table: Relation, columns: Mapping[str, Expr]) -> Relation:
    """Exactly these columns."""
    if not columns:
        raise HeadraceError("no columns would be left")
    if list(columns) == list(table.schema) and all(
        isinstance(value, Column) and value.name == name for name, value in columns.items()
    ):
        return table
    if any(map(_is_large, columns.values())):
        table, columns = _in_stages(table, columns)
    return Project(table, columns)


def select(table: Relation, names: Iterable[str]) -> Relation:
    return project(table, table.schema.columns(distinct(names)))


def with_columns(table: Relation, columns: Mapping[str, Expr]) -> Relation:
    """The table with these columns replaced, or added at its end."""
    return project(table, table.schema.columns() | dict(columns))


def in_place_of(table: Relation, name: str, columns: Mapping[str, Expr]) -> Relation:
    """The table with these columns where that one stood."""
    places = (columns if old == name else table.schema.columns([old]) for old in table.schema)
    return project(table, {new: value for place in places for new, value in place.items()})


def rename(table: Relation, mapping: Mapping[str, str]) -> Relation:
    table.schema.only(mapping)
    names = distinct(mapping.get(name, name) for name in table.schema)
    return project(table, dict(zip(names, table.schema.columns().values(), strict=True)))


def where(table: Relation, test: Expr) -> Relation:
    """The rows for which the test is true."""
    test = condition(test)
    if not test.can_fail and not _is_large(test):
        return Filter(table, test)
    # As a column, the test cannot be moved ahead of the steps that remove the rows it fails on.
    name = unused("test", table.schema)
    tested = with_columns(table, {name: test})
    return select(Filter(tested, tested.schema.column(name)), table.schema)


def _is_large(value: Expr) -> bool:
    return value.size > _MOST_SIZE or value.depth > _MOST_DEPTH


def _in_stages(table: Relation, columns: Mapping[str, Expr]) -> tuple[Relation, dict[str, Expr]]:
    stages: dict[int, dict[str, Expr]] = defaultdict(dict)
    done: dict[Expr, tuple[Expr, int]] = {}

    def shrink(part: Expr, inputs: list[tuple[Expr, int]]) -> tuple[Expr, int]:
        small = part.with_inputs([value for value, _ in inputs])
        stage = max((stage for _, stage in inputs), default=0)
        if not _is_large(small):
            return small, stage
        name = unused(f"part{len(done)}_", table.schema)
        stages[stage][name] = small
        return Column(small.type, name), stage + 1

    shrunk = {name: fold(value, shrink, done)[0] for name, value in columns.items()}
    for stage in sorted(stages):
        table = Project(table, table.schema.columns() | stages[stage])
    return table, shrunk
