"""Putting tables, or columns, one under another."""

from collections.abc import Mapping, Sequence

from headrace.errors import HeadraceError
from headrace.plan.expressions import null
from headrace.plan.relations import Relation, Union
from headrace.plan.rows import project
from headrace.plan.types import NULL, Type
from headrace.plan.widening import widen, wider


def shared_type(subject: str, types: Mapping[str, Type], hint: str) -> Type:
    """The type for values that come from several places, each given by its name."""
    shared, origin = NULL, ""
    for place, type in types.items():
        if not (both := wider(shared, type)):
            raise HeadraceError(f"{subject} {shared} in {origin}, but {type} in {place}", hint)
        shared, origin = both, origin if both == shared else place
    return shared


def stack(tables: Sequence[Relation], names: Sequence[str]) -> Relation:
    """The tables in turn, with columns matched by name; one that a table lacks is null."""
    found: dict[str, dict[str, Type]] = {}
    for table, name in zip(tables, names, strict=True):
        for column, type in table.schema.items():
            found.setdefault(column, {})[name] = type
    types = {
        column: shared_type(f'column "{column}" is', places, "Cast it in one of them first.")
        for column, places in found.items()
    }
    aligned = [
        project(
            table,
            {
                name: widen(table.schema.column(name) if name in table.schema else null(), type)
                for name, type in types.items()
            },
        )
        for table in tables
    ]
    return Union(aligned) if len(aligned) > 1 else aligned[0]
