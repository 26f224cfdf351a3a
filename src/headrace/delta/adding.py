"""The write modes that need no keys. Rows pass through in batches."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from headrace.delta.columns import Dtypes, fitted, quoted
from headrace.delta.committing import DELETE, INSERT, Batches, Change, Merge, action_column
from headrace.delta.keys import shown
from headrace.delta.orders import WriteOrder
from headrace.delta.rules import read_by
from headrace.delta.snapshot import Snapshot
from headrace.engines.failures import translated
from headrace.engines.frames import safe
from headrace.engines.polars.expressions import column, compile_expression, working_dtype
from headrace.errors import HeadraceError
from headrace.plan.expressions import Expr
from headrace.plan.relations import Filter, Values


def added(snapshot: Snapshot | None, batches: Batches, dtypes: Dtypes, order: WriteOrder) -> Change:
    def rows() -> Iterator[pl.DataFrame]:
        return (fitted(batch, dtypes) for batch in batches())

    change = Change(dtypes, rows, sum(map(len, rows())))
    if order.where is not None:
        return _in_place_of(snapshot, change, order.where)
    if snapshot and order.mode == "overwrite":
        return replace(change, deleted=snapshot.rows, replaces=True)
    return change


def _in_place_of(snapshot: Snapshot | None, change: Change, where: Expr) -> Change:
    """Polars finds the values that pass the condition, and a merge deletes the rows that have
    them. Handing deltalake the condition as SQL would give it a second meaning."""
    names = tuple(read_by(where))
    for rows in change.rows():
        if len(outside := _counted(rows.lazy(), where, False, "")):
            raise HeadraceError(
                f"where does not hold for the rows with {quoted(names)}: {shown(outside, names)}",
                "A second run would add them again. Filter them out, or widen where.",
            )
    if not snapshot:
        return change
    action = action_column(change.dtypes)
    doomed = _counted(snapshot.scan(), where, True, action)
    values = doomed.select(column(name).cast(change.dtypes[name]) for name in names)

    def source() -> Iterator[pl.DataFrame]:
        yield values.with_columns(pl.lit(DELETE, pl.Int8).alias(action))
        for rows in change.rows():
            yield rows.with_columns(pl.lit(INSERT, pl.Int8).alias(action))

    if not (deleted := int(doomed[action].sum())):
        return change
    nullable = tuple(name for name in names if doomed[safe(name)].has_nulls())
    merge = Merge(action, (INSERT, DELETE), names, nullable=nullable)
    return replace(change, rows=source, deleted=deleted, merge=merge)


def _counted(rows: pl.LazyFrame, where: Expr, passing: bool, count: str) -> pl.DataFrame:
    """How many of the rows that pass, or that do not, have each value of the columns read."""
    read = read_by(where)
    typed = rows.select(column(name).cast(working_dtype(type)) for name, type in read.items())
    test = compile_expression(where).cast(pl.Boolean)
    chosen = typed.filter(test if passing else ~test.fill_null(False))
    try:
        return (
            chosen.group_by(map(safe, read), maintain_order=True)
            .agg(pl.len().alias(count))
            .collect()
        )
    except pl.exceptions.PolarsError as error:
        step = Filter(Values(read, {name: [] for name in read}), where)
        raise HeadraceError(f"where: {translated(error, [step])}") from error
