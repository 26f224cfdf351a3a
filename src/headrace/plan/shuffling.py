"""A random order of rows that depends on a seed alone.

Saved flows rely on the rows that a seed picks, so nothing here may ever change its results.
"""

import hashlib
from decimal import Decimal

from headrace.plan import operators as op
from headrace.plan.expressions import Column, Expr, call
from headrace.plan.measures import Request, window
from headrace.plan.relations import Limit, Relation, Sort, SortKey
from headrace.plan.rows import select, with_columns
from headrace.plan.schema import unused
from headrace.plan.types import INT
from headrace.plan.values import literal

# Odd, so that no two numbers get one product; below 2^31, so that a product fits in 63 bits.
_MULTIPLIERS = (0x7FEB352D, 0x21F0AAAD, 0x735A2D97, 0x2C1B3C6D)
_PARTS_OF_ALL = 10**8


def drawn(table: Relation, count: int, seed: int) -> Relation:
    """That many rows, in their order. Engines hold only those, unlike with `placed`."""
    rows, row, lot = _with_lots(table, seed)
    chosen = Limit(Sort(rows, [SortKey(lot)]), count)
    return select(Sort(chosen, [SortKey(row)]), table.schema)


def placed(table: Relation, groups: list[str], seed: int | None) -> tuple[Relation, Expr, Expr]:
    """The table with two more columns: each row's place in its group, from 1, and the size of
    the group. The places are shuffled if there is a seed."""
    order = []
    if seed is not None:
        table, _, lot = _with_lots(table, seed)
        order = [SortKey(lot)]
    place, size = (unused(name, table.schema) for name in ("place", "size"))
    table = window(table, groups, order, {place: Request("row_number"), size: Request("count")})
    return table, Column(INT, place), Column(INT, size)


def share(size: Expr, *percents: float) -> Expr:
    """That many percent of a number of rows. A half rounds up."""
    parts = round(sum(Decimal(str(percent)) for percent in percents) * _PARTS_OF_ALL / 100)
    return op.quotient(op.add(op.multiply(size, parts), _PARTS_OF_ALL // 2), _PARTS_OF_ALL)


def _with_lots(table: Relation, seed: int) -> tuple[Relation, str, str]:
    """Adds each row's number, and its lot: a 32-bit hash of that, which no other row has."""
    row, lot = (unused(name, table.schema) for name in ("row", "lot"))
    table = window(table, [], [], {row: Request("row_number")})
    keys = hashlib.sha256(str(seed).encode()).digest()
    value: Expr = Column(INT, row)
    for at, multiplier in enumerate(_MULTIPLIERS):
        key = literal(int.from_bytes(keys[4 * at : 4 * at + 4]))
        folded = _xor(_xor(value, op.quotient(value, 2**16)), key)
        product = op.multiply(_low_bits(folded), multiplier)
        table, value = with_columns(table, {lot: _low_bits(product)}), Column(INT, lot)
    return table, row, lot


def _xor(a: Expr, b: Expr) -> Expr:
    return call("bit_xor", INT, a, b)


def _low_bits(value: Expr) -> Expr:
    return call("bit_and", INT, value, literal(2**32 - 1))
