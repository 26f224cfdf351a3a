"""The DuckDB engine."""

from dataclasses import replace

import duckdb
import polars as pl

from headrace.engines.duckdb.connection import Connection, connect, interruptibly
from headrace.engines.duckdb.dialect import DUCKDB, quoted
from headrace.engines.engine import Stage
from headrace.engines.frames import conformed, dtype_of
from headrace.engines.polars.expressions import struct_field
from headrace.engines.sql.compiler import Compiler, Table, order_by
from headrace.plan.demand import Demand
from headrace.plan.graph import walk
from headrace.plan.protocols import Source
from headrace.plan.relations import Relation, SortKey
from headrace.plan.types import DATETIME, DURATION, INT, Type

ERRORS: tuple[type[BaseException], ...] = (duckdb.Error,)


def run(stage: Stage) -> list[pl.DataFrame]:
    with connect() as connection:
        return interruptibly(connection, lambda: _run(connection, stage))


def _run(connection: Connection, stage: Stage) -> list[pl.DataFrame]:
    compiler = Compiler(DUCKDB)
    tables: dict[Relation, Table] = {}
    for relation in stage.relations():
        demand = stage.demands[relation]
        if source := stage.source_of(relation):
            table = _read(connection, compiler, source, demand)
        else:
            table = compiler.compile(relation, demand, [tables[t] for t in relation.inputs])
        if stage.is_shared(relation) and table.query:
            connection.execute(f"CREATE TABLE {table.name} AS {_statement(table, '*')}")
            table = replace(table, query="", inputs=())
        tables[relation] = table
    return [
        finish(_result(connection, stage, relation, tables[relation])).collect()
        for relation, finish in stage.results
    ]


def _statement(table: Table, columns: str) -> str:
    steps = ",\n".join(f"{step.name} AS ({step.query})" for step in walk([table]) if step.query)
    return f"WITH {steps}\n" * bool(steps) + f"SELECT {columns} FROM {table.name}"


def _result(connection: Connection, stage: Stage, relation: Relation, table: Table) -> pl.LazyFrame:
    names = stage.demands[relation].columns
    columns = ", ".join(f"{table.columns[name]} AS c{at}" for at, name in enumerate(names))
    rows = connection.sql(_statement(table, columns) + order_by(table.order)).pl(lazy=True)
    typed = (
        _recast(pl.nth(at), relation.schema[name], False).alias(str(at))
        for at, name in enumerate(names)
    )
    return stage.named(relation, rows.select(typed))


def _read(connection: Connection, compiler: Compiler, source: Source, demand: Demand) -> Table:
    columns = {name: compiler.fresh(name) for name in demand.columns}
    order = [SortKey(compiler.fresh("row"))] if demand.ordered else []
    if source.parquet_file:
        return _read_parquet(compiler, source, columns, order)
    # Other sources have one reader on every engine, so that a file never means two things.
    frame = conformed(source.scan(), source.schema, columns).select(
        _recast(pl.nth(at), source.schema[name], True).alias(columns[name])
        for at, name in enumerate(columns)
    )
    for key in order:
        frame = frame.with_row_index(key.column)
    connection.register(name := compiler.fresh("rows"), frame.collect())
    return compiler.step([Table(name, {})], columns, order, _typed(source, columns, columns))


def _typed(source: Source, columns: dict[str, str], stored: dict[str, str]) -> dict[str, str]:
    """SQL for each column, with the plan's type in place of the one that it is stored with."""
    return {
        new: f"CAST({stored[name]} AS {DUCKDB.type_name(source.schema[name])})"
        for name, new in columns.items()
    }


def _read_parquet(
    compiler: Compiler, source: Source, columns: dict[str, str], order: list[SortKey]
) -> Table:
    path = "".join(f"[{c}]" if c in "[*?" else c for c in str(source.parquet_file))
    # Statistics leave NaN out, so without can_have_nan a filter or a max would miss it.
    scan = f"read_parquet({quoted(path)}, can_have_nan = true, hive_partitioning = false)"
    positions = {name: f"c{at}" for at, name in enumerate(source.schema)}
    file = Table(f"{scan} AS file({', '.join(positions.values())})", {})
    computed = _typed(source, columns, positions) | {key.column: "file_row_number" for key in order}
    return compiler.step([file], columns, order, computed)


def _held(type: Type) -> Type:
    """A type as SQL holds it; see `Dialect`. Struct fields go by position."""
    if type.is_nested:
        fields = tuple((f"f{at}", _held(inner)) for at, (_, inner) in enumerate(type.fields))
        return Type(type.kind, fields=fields)
    return DATETIME if type.zone else INT if type == DURATION else type


def _recast(value: pl.Expr, type: Type, inward: bool) -> pl.Expr:
    """A column on its way into the database, or out of it."""
    if type.kind == "list":
        return value.list.eval(_recast(pl.element(), type.fields[0][1], inward))
    target = _held(type) if inward else type
    if type.kind == "struct":
        fields = (
            _recast(struct_field(value, type, at), inner, inward).alias(str(at))
            for at, (_, inner) in enumerate(type.fields)
        )
        named = pl.struct(fields).struct.rename_fields([name for name, _ in target.fields])
        return pl.when(value.is_not_null()).then(named)
    return (
        value.cast(pl.Int64).cast(dtype_of(target)) if type.zone else value.cast(dtype_of(target))
    )
