"""The rows that are loaded for editing. They are chosen and ordered over the whole table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from headrace.catalog.editing.keys import present
from headrace.delta.columns import quoted
from headrace.delta.keys import shown
from headrace.delta.snapshot import Snapshot
from headrace.engines.execute import collect
from headrace.engines.frames import safe, type_of
from headrace.errors import HeadraceError
from headrace.formula import Parameters, parse_formula
from headrace.plan.expressions import is_null
from headrace.plan.relations import Relation, Scan
from headrace.plan.rows import select, where
from headrace.plan.schema import unused

DEFAULT_ROWS, MOST_ROWS = 1_000, 10_000
MOST_CELLS = 2_000_000
MOST_CLASSES = 30


class Predictions(NamedTuple):
    table: str
    # In the order of the edited table's keys.
    keys: Sequence[pl.Series]
    classes: pl.Series
    probabilities: pl.Series | None


@dataclass(frozen=True)
class Slice:
    rows: pl.DataFrame
    # How many rows of the table were there to choose from.
    matching: int
    # After the highest, where the key is one column of whole numbers.
    next_key: int | None
    # A class and a probability for each row, if there are predictions.
    suggestions: pl.DataFrame | None
    warnings: list[str]


def load(
    snapshot: Snapshot,
    keys: Sequence[str],
    limit: int = DEFAULT_ROWS,
    formula: str = "",
    null_in: str | None = None,
    predictions: Predictions | None = None,
) -> Slice:
    """The first rows by key, or by probability if the predictions have one."""
    chosen = every = present(snapshot, keys)
    on, warnings = every.columns, list[str]()
    if formula.strip() or null_in:
        passing = select(_narrowed(snapshot, formula, null_in, warnings), keys)
        found = zip(collect(passing, "polars"), every, strict=True)
        chosen = pl.DataFrame([values.cast(key.dtype).alias(key.name) for values, key in found])
    extra = [unused(name, snapshot.schema) for name in ("class", "probability")]
    order = on
    if predictions:
        chosen = chosen.join(_by_key(predictions, keys, every, extra), on, how="left")
        order = [extra[1], *on]
        if len(chosen) and chosen[extra[0]].null_count() == len(chosen):
            warnings.append(f'"{predictions.table}" has no suggestion for any of these rows')
    most = min(limit, MOST_ROWS, max(1, MOST_CELLS // len(snapshot.schema)))
    first = chosen.lazy().sort(order, nulls_last=True).head(most).collect()
    wanted = (
        snapshot.scan().join(first.lazy().select(on), on, how="semi").collect(engine="streaming")
    )
    rows = first.join(wanted, on, how="left", maintain_order="left")
    is_counted = len(keys) == 1 and every.dtypes[0].is_integer()
    return Slice(
        rows.select(map(safe, snapshot.schema)),
        len(chosen),
        (every.max().item() or 0) + 1 if is_counted else None,
        rows.select(extra) if predictions else None,
        warnings,
    )


def _narrowed(
    snapshot: Snapshot, formula: str, null_in: str | None, warnings: list[str]
) -> Relation:
    table: Relation = Scan(snapshot.source())
    if null_in:
        table = where(table, is_null(table.schema.column(null_in)))
    if formula.strip():
        table = where(table, parse_formula(formula, table.schema, Parameters(), warnings.append))
    return table


def _by_key(
    predictions: Predictions, keys: Sequence[str], ours: pl.DataFrame, names: Sequence[str]
) -> pl.DataFrame:
    """Those that are for a row of the table, under its keys' names and types."""
    table, given, classes, probabilities = predictions
    columns = []
    for name, own, theirs in zip(keys, ours, given, strict=True):
        here, there = type_of(name, own.dtype), type_of(name, theirs.dtype)
        if here != there:
            message = f'the key "{name}" is {here} here, but {there} in "{table}"'
            raise HeadraceError(message, "Convert it in the flow that writes the predictions.")
        columns.append(theirs.cast(own.dtype, strict=False).alias(own.name))
    if probabilities is None:
        probabilities = pl.Series(dtype=pl.Float64).clear(len(classes))
    columns += [classes.alias(names[0]), probabilities.cast(float).fill_nan(None).alias(names[1])]
    rows = pl.DataFrame(columns).join(ours, ours.columns, how="semi").drop_nulls(names[0])
    if len(twice := rows.filter(rows.select(ours.columns).is_duplicated())):
        some = shown(twice.unique(ours.columns).sort(ours.columns), keys)
        message = f'"{table}" has several predictions for one {quoted(keys)}: {some}'
        raise HeadraceError(message, "Keep one row for each key in the flow that writes it.")
    return rows


def classes_in(values: pl.LazyFrame) -> pl.Series:
    """A column's values in order, or none if there are too many for them to be classes."""
    found = values.drop_nulls().unique().head(MOST_CLASSES + 1).collect().to_series()
    return found.sort() if len(found) <= MOST_CLASSES else found.clear()
