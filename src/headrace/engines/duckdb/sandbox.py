"""Users' own SQL, which reaches its inputs and nothing else.

Two guards stand, either of which is enough: the parsed query may name only its inputs, and the
database that runs it has external access off and its configuration locked. The parser is the
one that runs the query, so the two cannot read it differently.
"""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import duckdb
import polars as pl

from headrace.engines.duckdb.connection import Connection, connect, interruptibly
from headrace.engines.failures import StepError
from headrace.engines.frames import dtype_of, schema_of
from headrace.errors import HeadraceError, listed
from headrace.plan.relations import Sql
from headrace.plan.schema import Schema

MAX_QUERY = 100_000

_TABLE_KINDS = {"BASE_TABLE", "SUBQUERY", "JOIN", "EXPRESSION_LIST", "EMPTY", "PIVOT"}
_OUTSIDE_FUNCTIONS = {"current_setting", "getenv", "getvariable"}
# Types that have no equal among ours, and what stands for them.
_STAND_INS = {"hugeint": "BIGINT", "uhugeint": "BIGINT", "ubigint": "BIGINT", '"null"': "VARCHAR"}
_STAND_INS |= dict.fromkeys(("uuid", "bit", "bignum", "time with time zone", "variant"), "VARCHAR")


def bind(
    query: str, values: Mapping[str, Any], tables: Mapping[str, Schema]
) -> tuple[Schema, dict[str, list[str]]]:
    """A query's result schema, and the columns it may read of each table it names."""
    if len(query) > MAX_QUERY:
        raise HeadraceError(f"the query has more than {MAX_QUERY:,} characters")
    with _confined() as connection:
        try:
            read = _columns_read(_parse(connection, query), tables)
            for name in read:
                dtypes = {column: dtype_of(type) for column, type in tables[name].items()}
                connection.register(name, pl.DataFrame(schema=dtypes))
            return schema_of(_rows(connection, query, values, limit=0).schema), read
        except duckdb.Error as error:
            raise HeadraceError(_message(error), about=query) from None


def run(relation: Sql, frames: list[pl.DataFrame]) -> pl.DataFrame:
    with _confined() as connection:
        try:
            for name, frame in zip(relation.tables, frames, strict=True):
                connection.register(name, frame)
            return interruptibly(
                connection, lambda: _rows(connection, relation.query, relation.values)
            )
        except duckdb.Error as error:
            raise StepError(_message(error), relation) from None


@contextmanager
def _confined() -> Iterator[Connection]:
    with connect() as connection:
        connection.execute("SET enable_external_access = false; SET lock_configuration = true")
        yield connection


def _message(error: Exception) -> str:
    return "\n  ".join(line for line in str(error).splitlines() if line.strip())[:2000]


def _rows(
    connection: Connection, query: str, values: Mapping[str, Any], limit: int | None = None
) -> pl.DataFrame:
    result = connection.sql(query, params=dict(values) or None)
    if repeated := [name for name, times in Counter(result.columns).items() if times > 1]:
        raise HeadraceError(
            f"the query gives more than one column named {listed(repeated)}", "Name each with AS."
        )
    for name, type in zip(result.columns, result.types, strict=True):
        if type.id == "union" or {"interval", "union"} & set(_kinds_inside(type)):
            raise HeadraceError(
                f'the column "{name}" is {type}, which a flow cannot hold', "Cast it to VARCHAR."
            )
    kinds = [str(type).lower() for type in result.types]
    columns = (
        f"epoch_us(#{at + 1})" if kind == "interval" else f"#{at + 1}::{_STAND_INS[kind]}"
        if kind in _STAND_INS else f"#{at + 1}"
        for at, kind in enumerate(kinds)
    )  # fmt: skip
    plain = result.project(", ".join(f"{sql} AS c{at}" for at, sql in enumerate(columns)))
    frame: pl.DataFrame = (plain if limit is None else plain.limit(limit)).pl()
    return frame.select(
        (pl.nth(at).cast(pl.Duration("us")) if kind == "interval" else pl.nth(at)).alias(name)
        for at, (name, kind) in enumerate(zip(result.columns, kinds, strict=True))
    )


def _kinds_inside(type: Any) -> Iterator[str]:
    if type.id in ("list", "array", "struct", "tuple", "map"):
        for _, inner in type.children:
            if hasattr(inner, "id"):
                yield inner.id
                yield from _kinds_inside(inner)


def _parse(connection: Connection, query: str) -> Any:
    kinds = [statement.type for statement in connection.extract_statements(query)]
    if kinds != [duckdb.StatementType.SELECT]:
        raise HeadraceError(
            "the query must be one SELECT statement",
            "A PIVOT must list its values with IN (…); the pivot node finds them itself."
            * ("pivot" in query.lower()),
        )
    [(text,)] = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    try:
        parsed = json.loads(text)
    except RecursionError:
        raise HeadraceError("the query is nested too deeply") from None
    if parsed["error"]:
        raise HeadraceError(f"the query must be one SELECT statement ({parsed['error_message']})")
    return parsed["statements"][0]


def _parts(tree: Any) -> Iterator[tuple[dict[str, Any], frozenset[str]]]:
    """Every object in a parsed query, with the names that WITH has defined where it stands."""
    stack: list[tuple[Any, frozenset[str]]] = [(tree, frozenset())]
    while stack:
        part, defined = stack.pop()
        if isinstance(part, list):
            stack += [(item, defined) for item in part]
        elif isinstance(part, dict):
            for entry in part.get("cte_map", {}).get("map", ()):
                stack.append((entry["value"], defined))
                defined |= {entry["key"].lower()}
            if part.get("type") == "RECURSIVE_CTE_NODE":
                defined |= {part["cte_name"].lower()}
            yield part, defined
            stack += [(value, defined) for key, value in part.items() if key != "cte_map"]


def _columns_read(tree: Any, tables: Mapping[str, Schema]) -> dict[str, list[str]]:
    """Refuse what is not an input. Of each input, keep the columns that the query could mean."""
    names = {name.lower(): name for name in tables}
    used: dict[str, None] = {}
    words: set[str] = set()
    row_names: set[str] = set()
    reads_all = False
    for part, defined in _parts(tree):
        if part.get("function_name") in _OUTSIDE_FUNCTIONS:
            raise _refusal(f"{part['function_name']}()", tables)
        # A column can be named in many places: in name.upper(), it parses as a schema.
        texts = (v for value in part.values() for v in (value if type(value) is list else [value]))
        words.update(text.lower() for text in texts if isinstance(text, str))
        reads_all |= part.get("class") in ("STAR", "POSITIONAL_REFERENCE")
        if "sample" not in part or "alias" not in part:
            continue
        if part["type"] not in _TABLE_KINDS:
            function = part.get("function", {}).get("function_name")
            raise _refusal(f"{function}()" if function else "DESCRIBE, SHOW or SUMMARIZE", tables)
        reads_all |= part["type"] == "PIVOT" or part.get("ref_type") == "NATURAL"
        if part["type"] == "BASE_TABLE":
            name = ".".join(
                filter(None, (part[f"{key}_name"] for key in ("catalog", "schema", "table")))
            )
            if name.lower() not in defined:
                if name.lower() not in names or part["schema_name"]:
                    raise _refusal(f'"{name}"', tables)
                used[names[name.lower()]] = None
                reads_all |= bool(part["column_name_alias"])
                row_names |= {name.lower(), part["alias"].lower()}
    whole_rows = ([w.lower() for w in part.get("column_names", ())] for part, _ in _parts(tree))
    reads_all |= any(path and path[-1] in row_names for path in whole_rows)
    for name in used:
        _refuse_case_twins(name, tables[name])
    return {
        name: [c for c in tables[name] if reads_all or c.lower() in words] or list(tables[name])[:1]
        for name in used
    }


def _refusal(what: str, tables: Mapping[str, Schema]) -> HeadraceError:
    names = (name if name.isidentifier() else f'"{name}"' for name in tables)
    return HeadraceError(
        f"a query reads only this node's inputs, not {what}",
        f"They are: {listed(names)}." if tables else "Connect an input first.",
    )


def _refuse_case_twins(table: str, schema: Schema) -> None:
    counts = Counter(name.lower() for name in schema)
    if twins := [f'"{name}"' for name in schema if counts[name.lower()] > 1]:
        raise HeadraceError(
            f'the input "{table}" has columns that differ only in case: {listed(twins)}',
            "SQL cannot tell them apart. Rename one before this node.",
        )
