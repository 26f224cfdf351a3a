"""What a user's query reads, and the refusal of one that would do anything else.

Only what is listed here is let through, so whatever a later DuckDB adds is refused. The parser is
the one that runs the query, so the two cannot read it differently.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import duckdb

from headrace.engines.duckdb.connection import Connection
from headrace.engines.duckdb.pivots import with_values_listed
from headrace.errors import HeadraceError, listed
from headrace.plan.relations import TablePath
from headrace.plan.schema import Schema

MAX_QUERY = 100_000
# Each makes its rows from its arguments alone.
TABLE_FUNCTIONS = (
    "range",
    "generate_series",
    "unnest",
    "repeat",
    "repeat_row",
    "json_each",
    "json_tree",
)

_QUERY_KINDS = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
_TABLE_KINDS = {"BASE_TABLE", "SUBQUERY", "JOIN", "EXPRESSION_LIST", "EMPTY", "PIVOT"}
# The last two plan a query that is given as text, which has not been looked at here.
_OUTSIDE_FUNCTIONS = {"current_setting", "getenv", "getvariable"}
_OUTSIDE_FUNCTIONS |= {"json_serialize_plan", "json_execute_serialized_sql"}
_PLAIN = (None, "STAR", "COLUMN_REF", "CONSTANT", "CAST")
_ONE_SELECT = "the query must be one SELECT statement"


@dataclass
class Reading:
    # Each table as it is written, with the number of bytes before its first mention.
    tables: dict[TablePath, int] = field(default_factory=dict)
    # Whether a PIVOT takes its columns from the rows.
    needs_data: bool = False
    words: set[str] = field(default_factory=set)
    reads_all: bool = False
    is_row_for_row: bool = False
    # If so, how many of the table's rows its own LIMIT leaves in play.
    most_rows: int | None = None

    def columns(self, schema: Schema) -> list[str]:
        """Those of a table that the query could mean."""
        meant = [name for name in schema if self.reads_all or name.lower() in self.words]
        return meant or list(schema)[:1]


def inspect(connection: Connection, query: str) -> Reading:
    if len(query) > MAX_QUERY:
        raise HeadraceError(f"the query has more than {MAX_QUERY:,} characters")
    if "\0" in query:
        raise HeadraceError("the query holds a null character", "Write chr(0) for it.")
    reading = Reading(needs_data=_kinds(connection, query) == [duckdb.StatementType.MULTI])
    text = with_values_listed(query) if reading.needs_data else query
    parts = list(_parts(tree := _parse(connection, text)))
    _note_row_for_row(reading, tree["node"])
    tables: dict[bytes, TablePath] = {}
    row_names: set[str] = set()
    for part, defined in parts:
        # In the text with the values listed, places have moved.
        at = part.get("query_location", -1) if text is query else -1
        if refusal := _refusal(part):
            raise pointing(refusal, query, at)
        # A column can be named in many places: in name.upper(), it parses as a schema.
        texts = (v for value in part.values() for v in (value if type(value) is list else [value]))
        reading.words.update(text.lower() for text in texts if isinstance(text, str))
        reading.reads_all |= part.get("class") in ("STAR", "POSITIONAL_REFERENCE")
        if not _is_table(part):
            continue
        reading.reads_all |= part["type"] == "PIVOT" or part.get("ref_type") == "NATURAL"
        if part["type"] == "BASE_TABLE":
            path = tuple(part["qualified_name"]["path"])
            if path[1:] or _folded(path[0]) not in defined:
                path = tables.setdefault(b"\0".join(map(_folded, path)), path)
                reading.tables[path] = min(at, reading.tables.get(path, at))
                reading.reads_all |= bool(part["column_name_alias"])
                row_names |= {path[-1].lower(), part["alias"].lower()}
    paths = (part.get("column_names") for part, _ in parts)
    reading.reads_all |= any(path and path[-1].lower() in row_names for path in paths)
    reading.tables = dict(sorted(reading.tables.items(), key=lambda item: item[1]))
    return reading


def _note_row_for_row(reading: Reading, node: dict[str, Any]) -> None:
    """DuckDB passes a table its filters, but not its limit."""
    clauses = ("where_clause", "group_sets", "group_expressions", "having", "qualify", "sample")
    if (
        node["type"] != "SELECT_NODE"
        or node["cte_map"]["map"]
        or node["from_table"]["type"] != "BASE_TABLE"
        or node["from_table"]["sample"]
        or node["aggregate_handling"] != "STANDARD_HANDLING"
        or any(node[clause] for clause in clauses)
        or any(part.get("class") not in _PLAIN for part, _ in _parts(node["select_list"]))
        or any(modifier["type"] != "LIMIT_MODIFIER" for modifier in node["modifiers"])
    ):
        return
    for modifier in node["modifiers"]:
        literal = (modifier["limit"] or {}).get("literal", {})
        is_count = literal.get("kind") == "INTEGER" and re.fullmatch(r"\d{1,9}", literal["text"])
        if not is_count or modifier["offset"] or modifier["limit_type"] != "ROW_COUNT":
            return
        reading.most_rows = int(literal["text"])
    reading.is_row_for_row = True


def pointing(error: HeadraceError, query: str, at: int) -> HeadraceError:
    """The error with its place, which is in bytes, shown as DuckDB shows its own."""
    data = query.encode()
    if not 0 <= at < len(data):
        return error
    *above, before = data[:at].decode().split("\n")
    lead = f"LINE {len(above) + 1}: {'...' * (len(before) > 60)}{before[-60:]}".replace("\t", " ")
    after = data[at:].decode().splitlines()[0]
    line = f"{lead}{after[:60]}{'...' * (len(after) > 60)}"
    return HeadraceError(str(error), f"{line}\n{' ' * len(lead)}^", about=error.about or query)


def _folded(name: str) -> bytes:
    """DuckDB ignores the case of ASCII letters only."""
    return name.encode().lower()


def _is_table(part: dict[str, Any]) -> bool:
    return "sample" in part and "alias" in part


def _refusal(part: dict[str, Any]) -> HeadraceError | None:
    kind, only = part.get("type"), "a query reads only its tables, not"
    if isinstance(kind, str) and kind.endswith("_NODE") and kind not in _QUERY_KINDS:
        return HeadraceError(_ONE_SELECT, f"It cannot {kind.partition('_')[0]}, even inside WITH.")
    if part.get("function_name", "").lower() in _OUTSIDE_FUNCTIONS:
        return HeadraceError(f"{only} {part['function_name']}()")
    if not _is_table(part):
        return None
    if part.get("at_clause"):
        hint = "The read_catalog node reads an earlier version."
        return HeadraceError("a query reads a table as it is now, so it cannot have AT", hint)
    if kind == "TABLE_FUNCTION":
        if (name := part["function"].get("function_name", "")).lower() in TABLE_FUNCTIONS:
            return None
        return HeadraceError(f"{only} {name}()", f"FROM can call: {listed(TABLE_FUNCTIONS)}.")
    if kind == "SHOW_REF":
        if part["show_type"] in ("DESCRIBE", "SUMMARY") and part["query"]:
            return None
        return HeadraceError(f"{only} what this would show", "DESCRIBE a table for its columns.")
    return None if kind in _TABLE_KINDS else HeadraceError(f"{only} {kind}")


def _kinds(connection: Connection, query: str) -> list[duckdb.StatementType]:
    return [statement.type for statement in connection.extract_statements(query)]


def _parse(connection: Connection, query: str) -> Any:
    if (kinds := _kinds(connection, query)) != [duckdb.StatementType.SELECT]:
        hint = "It can read, but not change anything." if kinds else "This one is empty."
        if kinds == [duckdb.StatementType.MULTI] and "pivot" in query.lower():
            hint = "List this PIVOT's values with IN (…)."
        raise HeadraceError(_ONE_SELECT, f"This is {len(kinds)} statements." if kinds[1:] else hint)
    [(text,)] = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    try:
        parsed = json.loads(text)
    except RecursionError:
        raise HeadraceError("the query is nested too deeply") from None
    if parsed["error"]:
        raise HeadraceError(f"{_ONE_SELECT} ({parsed['error_message']})")
    return parsed["statements"][0]


def _parts(tree: Any) -> Iterator[tuple[dict[str, Any], frozenset[bytes]]]:
    """Every object in a parsed query, with the names that WITH has defined where it stands."""
    stack: list[tuple[Any, frozenset[bytes]]] = [(tree, frozenset())]
    while stack:
        part, defined = stack.pop()
        if isinstance(part, list):
            stack += [(item, defined) for item in part]
        elif isinstance(part, dict):
            for entry in part.get("cte_map", {}).get("map", ()):
                stack.append((entry["value"], defined))
                defined |= {_folded(entry["key"])}
            yield part, defined
            for key, value in part.items():
                # Before its UNION, a recursive query's own name is still a table's.
                recurs = part.get("type") == "RECURSIVE_CTE_NODE" and key != "left"
                if key != "cte_map":
                    stack.append(
                        (value, defined | {_folded(part["cte_name"])} if recurs else defined)
                    )
