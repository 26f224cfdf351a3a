import re
from typing import Any, ClassVar

from headrace.errors import HeadraceError
from headrace.formula.parameters import REFERENCE
from headrace.nodes.node import Listing, Node
from headrace.nodes.settings import Query, setting
from headrace.plan import relations
from headrace.plan.relations import Relation
from headrace.plan.rows import select
from headrace.plan.types import FLOAT

_PIECE = re.compile(
    rf"""--[^\n]*|/\*.*?\*/|"(?:[^"]|"")*+"|(?P<reference>{REFERENCE})"""
    r"|(?:\b(?P<type>(?i:date|time|timestamptz|timestamp|datetime|interval))\s*)?(?P<text>'(?:[^']|'')*+')",
    re.DOTALL,
)


class Sql(Node):
    """Run a SELECT in DuckDB's dialect. It reads its inputs and nothing else."""

    listing: ClassVar = Listing("SQL", "query, select, duckdb, code", 6)

    query: Query = setting(
        "Query", "Its tables are `input`, the first input, and the inputs' node ids"
    )

    def summary(self) -> str:
        return _PIECE.sub(lambda p: " " if p[0][:2] in ("--", "/*") else p[0], self.query)

    def plan(self, *tables: Relation) -> Relation:
        named = self._named(tables)
        query, values = self._bound()
        schemas = {name: table.schema for name, table in named.items()}
        schema, read = self.context.resolver.bind_sql(query, values, schemas)
        inputs = {name: select(named[name], columns) for name, columns in read.items()}
        return relations.Sql(query, values, inputs, schema)

    def _named(self, tables: tuple[Relation, ...]) -> dict[str, Relation]:
        names = [name.replace(".", "_") for name in self.context.input_names]
        named: dict[str, Relation] = {}
        for name, table in zip(["input", *names], (*tables[:1], *tables), strict=False):
            if named.setdefault(name.lower(), table) is not table:
                raise HeadraceError(
                    f'two inputs would be named "{name}" in SQL', "Change one's id."
                )
        return named

    def _bound(self) -> tuple[str, dict[str, Any]]:
        """The query with a placeholder for each parameter, so that no value is ever SQL."""
        parameters = self.context.parameters
        values: dict[str, Any] = {}

        def placeholder(piece: re.Match[str]) -> str:
            name = f"p{len(values)}"
            if piece["reference"]:
                given = parameters.value(piece["reference"])
                values[name] = float(given.value) if given.type == FLOAT else given.value
            elif "${" in (piece["text"] or ""):
                values[name] = parameters.fill(piece["text"][1:-1].replace("''", "'"))
            else:
                return piece[0]
            return f"CAST(${name} AS {piece['type']})" if piece["type"] else f"(${name})"

        return _PIECE.sub(placeholder, self.query), values
