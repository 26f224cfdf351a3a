"""The write modes that need no keys. Rows pass through in batches."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from headrace.delta.columns import Dtypes, fitted, quoted
from headrace.delta.committing import DELETE, INSERT, Batches, Change, Merge, action_column
from headrace.delta.keys import shown
from headrace.delta.orders import WriteOrder
from headrace.delta.snapshot import Snapshot
from headrace.engines.frames import safe
from headrace.engines.polars.expressions import column, compile_expression
from headrace.errors import HeadraceError
from headrace.plan.expressions import Column, Expr
from headrace.plan.graph import walk
from headrace.plan.schema import Schema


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
    read = Schema({part.name: part.type for part in walk([where]) if isinstance(part, Column)})
    names = tuple(read) or tuple(change.dtypes)[:1]
    test = compile_expression(where)
    for rows in change.rows():
        if len(outside := rows.lazy().filter(~test.fill_null(False)).collect()):
            raise HeadraceError(
                f"some rows do not pass where, by their {quoted(names)}: {shown(outside, names)}",
                "They would be added beside rows that stay. Filter them out, or widen where.",
            )
    if not snapshot:
        return change
    action = action_column(change.dtypes)
    doomed = snapshot.scan().filter(test).group_by(map(column, names)).len(action).collect()

    def source() -> Iterator[pl.DataFrame]:
        yield doomed.with_columns(pl.lit(DELETE, pl.Int8).alias(action))
        for rows in change.rows():
            yield rows.with_columns(pl.lit(INSERT, pl.Int8).alias(action))

    nullable = tuple(name for name in names if doomed[safe(name)].has_nulls())
    merge = Merge(action, names, deletes=True, nullable=nullable)
    return replace(change, rows=source, deleted=int(doomed[action].sum()), merge=merge)
