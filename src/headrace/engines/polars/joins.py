"""Polars rules for joins."""

import polars as pl

from headrace.engines.polars.expressions import column, compile_expression
from headrace.plan.relations import AsofJoin, Join
from headrace.plan.schema import unused


def join(relation: Join, ordered: bool, left: pl.LazyFrame, right: pl.LazyFrame) -> pl.LazyFrame:
    keeps_right = relation.how in ("right", "full")
    if not relation.keys or relation.test or (ordered and keeps_right):
        return _by_row_numbers(relation, ordered, left, right)
    return left.join(
        right,
        left_on=[column(name) for name, _ in relation.keys],
        right_on=[column(name) for _, name in relation.keys],
        how=relation.how,
        coalesce=None if relation.only_filters else False,
        maintain_order=("left" if relation.only_filters else "left_right") if ordered else "none",
    )


def _by_row_numbers(
    relation: Join, ordered: bool, left: pl.LazyFrame, right: pl.LazyFrame
) -> pl.LazyFrame:
    """Find the matching pairs, then add or pick the rows that are in none."""
    rows = [unused(side, relation.left.schema, relation.right.schema) for side in ("left", "right")]
    if ordered or relation.how != "inner":
        left, right = left.with_row_index(rows[0]), right.with_row_index(rows[1])
    if relation.how != "inner":
        # Each side is read twice, and its rows must have the same numbers both times.
        left, right = left.cache(), right.cache()
    pairs = _pairs(relation, left, right)
    if relation.only_filters:
        return left.join(pairs, rows[0], relation.how, maintain_order="left" if ordered else "none")
    if relation.how != "inner":
        pairs = pairs.cache()
        sides = {"left": (left, rows[0]), "right": (right, rows[1])}
        kept = [side for name, side in sides.items() if relation.how in (name, "full")]
        alone = [side.join(pairs, on=row, how="anti") for side, row in kept]
        pairs = pl.concat([pairs, *alone], how="diagonal")
    return pairs.sort(rows, nulls_last=True) if ordered else pairs


def _pairs(relation: Join, left: pl.LazyFrame, right: pl.LazyFrame) -> pl.LazyFrame:
    if relation.keys:
        lefts, rights = ([column(pair[side]) for pair in relation.keys] for side in (0, 1))
        pairs = left.join(right, left_on=lefts, right_on=rights, coalesce=False)
    else:
        pairs = left.join(right, how="cross")
    return pairs.filter(compile_expression(relation.test)) if relation.test else pairs


def asof_join(
    relation: AsofJoin, ordered: bool, left: pl.LazyFrame, right: pl.LazyFrame
) -> pl.LazyFrame:
    row = unused("row", relation.schema)
    left_on, right_on = map(column, relation.on)
    # join_asof takes its keys by name, and drops the right ones, so it is given copies.
    by = [unused(f"key{at}_", relation.schema) for at in range(len(relation.keys))]

    def prepared(frame: pl.LazyFrame, side: int, on: pl.Expr) -> pl.LazyFrame:
        copies = (
            column(pair[side]).alias(name) for pair, name in zip(relation.keys, by, strict=True)
        )
        return frame.with_columns(copies).sort(on)

    present = pl.all_horizontal(
        column(pair[1]).is_not_null() for pair in (*relation.keys, relation.on)
    )
    matched = prepared(left.with_row_index(row), 0, left_on).join_asof(
        prepared(right.filter(present), 1, right_on),
        left_on=left_on,
        right_on=right_on,
        by=by or None,
        strategy="backward" if ">" in relation.comparison else "forward",
        allow_exact_matches="=" in relation.comparison,
        coalesce=False,
        check_sortedness=False,
    )
    return matched.sort(row) if ordered else matched
