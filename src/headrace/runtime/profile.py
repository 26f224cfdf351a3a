"""Statistics of whole columns. As in a flow, NaN is a value above every number."""

import datetime as dt
import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, Literal

import polars as pl
from pydantic import BaseModel

from headrace.engines.polars.expressions import compile_expression
from headrace.errors import shortened
from headrace.plan.casts import as_text
from headrace.plan.expressions import Column
from headrace.plan.graph import walk
from headrace.plan.measures import Request, aggregate
from headrace.plan.relations import Relation
from headrace.plan.rows import select
from headrace.plan.types import BINARY, DATE, FLOAT, INT, Type
from headrace.runtime.preview import plain_values, type_name
from headrace.runtime.session import Session

MOST_BINS = 12
MOST_VALUES = 30
# Columns are held in memory in groups of about this many cells.
_CELLS_AT_ONCE = 30_000_000
_EPOCH = dt.datetime(1970, 1, 1)
_DASH = "\N{EN DASH}"
# So that 0.3 falls in the bin that starts at 0.3, though 0.3 / 0.1 is just under 3.
_NUDGE = 1e-9

Badge = Literal["empty", "all_null", "constant", "unique_key"]


class Bin(BaseModel):
    label: str
    count: int


class ColumnProfile(BaseModel):
    name: str
    dtype: str
    filled: int
    nulls: int
    distinct: int | None
    min: Any
    max: Any
    mean: Any
    badge: Badge | None
    shape: Literal["range", "top", "none"]
    bins: list[Bin]


def count(session: Session, table: Relation) -> int:
    """A step whose values cannot be computed has no count either."""
    can_fail = any(value.can_fail for step in walk([table]) for value in step.expressions)
    columns = table.schema.columns().values() if can_fail else ()
    counts = {str(at): Request("count", column) for at, column in enumerate((None, *columns))}
    return int(session.remembered(aggregate(table, [], counts)).item(0, 0))


def profile(session: Session, table: Relation, names: Sequence[str]) -> list[ColumnProfile]:
    step = max(_CELLS_AT_ONCE // max(count(session, table), 1), 1)
    profiles = []
    for start in range(0, len(names), step):
        group = select(table, names[start : start + step])
        for column, (name, type) in zip(session.collect(group), group.schema.items(), strict=True):
            profiles.append(_profile(name, type, column.alias("value")))
    return profiles


def commonest(session: Session, table: Relation, name: str, search: str) -> list[Bin]:
    """Labels are text that a filter reads back as the value."""
    type = table.schema[name]
    if type.is_nested or type == BINARY:
        return []
    counted = aggregate(select(table, [name]), [name], {f"{name} count": Request("count")})
    counts = session.remembered(counted)
    counts.columns = ["value", "count"]
    return _top(counts.drop_nulls(), type, MOST_VALUES, search)


def _profile(name: str, type: Type, column: pl.Series) -> ColumnProfile:
    values = column.drop_nulls()
    nulls = len(column) - len(values)
    comparable = not type.is_nested and type != BINARY
    distinct = None if type.is_nested else values.n_unique()
    least = most = mean = None
    bins: list[Bin] = []
    ranged = type.is_number or type.is_moment
    if comparable and len(values):
        value = pl.col("value")
        highest = value.nan_max() if type == FLOAT else value.max()
        ends = values.to_frame().select(pl.concat([value.min(), highest]))
        least, most = plain_values(ends.to_series())
        if ranged:
            bins = _ranges(values, type)
        else:
            bins = _top(values.value_counts(), type, MOST_BINS)
            bins = [Bin(label=shortened(bin.label, 200), count=bin.count) for bin in bins]
    if type.is_number and len(values):
        mean = plain_values(pl.Series([values.cast(pl.Float64).mean()]))[0]
    return ColumnProfile(
        name=name,
        dtype=type_name(type),
        filled=len(values),
        nulls=nulls,
        distinct=distinct,
        min=least,
        max=most,
        mean=mean,
        badge=_badge(len(values), nulls, distinct),
        shape="none" if not bins else "range" if ranged else "top",
        bins=bins,
    )


def _badge(filled: int, nulls: int, distinct: int | None) -> Badge | None:
    if not filled:
        return "all_null" if nulls else "empty"
    if nulls:
        return None
    return "constant" if distinct == 1 else "unique_key" if distinct == filled else None


def _top(counts: pl.DataFrame, type: Type, most: int, search: str = "") -> list[Bin]:
    label = compile_expression(as_text(Column(type, "value")))
    if type.kind == "duration":
        # A filter takes a duration as seconds.
        label = (pl.col("value").dt.total_microseconds() / 1e6).cast(pl.String)
    rows = counts.lazy()
    if search:
        rows = rows.filter(label.str.to_lowercase().str.contains(search.lower(), literal=True))
    first = rows.sort("count", "value", descending=[True, False]).head(most)
    return [Bin(label=text, count=n) for text, n in first.select(label, "count").collect().rows()]


def _ranges(values: pl.Series, type: Type) -> list[Bin]:
    """NaN and the infinities are in no bin."""
    if type.is_moment:
        local = values.dt.replace_time_zone(None) if type.zone else values
        return _whole_ranges(local.to_physical(), _day if type == DATE else _moment)
    if type == INT:
        return _whole_ranges(values, "{:,}".format)
    numbers = values.cast(pl.Float64)
    numbers = numbers.filter(numbers.is_finite())
    if not len(numbers):
        return []
    low, high = _ends(numbers)
    if not (rough := high / MOST_BINS - low / MOST_BINS) > max(abs(low), abs(high), 1e-280) * 1e-13:
        return [Bin(label=f"{low:,.15g}", count=len(numbers))]
    width = next(w for w in _round_widths(rough) if _slot(high, w) - _slot(low, w) < MOST_BINS)
    slots = (numbers / width + _NUDGE).floor().cast(pl.Int64)
    first, last = _ends(slots)
    edges = [f"{slot * width:,.15g}" for slot in range(first, last + 2)]
    return _bins(slots - first, [f"{a} {_DASH} {b}" for a, b in pairwise(edges)])


def _whole_ranges(numbers: pl.Series, spell: Callable[[int], str]) -> list[Bin]:
    """Both ends of a label are in its bin."""
    low, high = _ends(numbers)
    width = (high - low) // MOST_BINS + 1
    labels = []
    for start in range(low, high + 1, width):
        ends = dict.fromkeys(map(spell, (start, min(start + width - 1, high))))
        labels.append(f" {_DASH} ".join(ends))
    slot = (pl.first().cast(pl.Int128) - low) // width
    return _bins(numbers.to_frame().select(slot.cast(pl.Int64)).to_series(), labels)


def _bins(slots: pl.Series, labels: list[str]) -> list[Bin]:
    counts = dict(slots.value_counts().rows())
    return [Bin(label=label, count=counts.get(at, 0)) for at, label in enumerate(labels)]


def _ends(numbers: pl.Series) -> tuple[Any, Any]:
    return numbers.min(), numbers.max()


def _round_widths(least: float) -> list[float]:
    power = 10.0 ** math.floor(math.log10(least))
    return [power * factor for factor in (1, 2, 2.5, 5, 10, 20)]


def _slot(number: float, width: float) -> int:
    return math.floor(number / width + _NUDGE)


def _day(days: int) -> str:
    return _moment(days * 86_400_000_000).partition(" ")[0]


def _moment(microseconds: int) -> str:
    try:
        return (_EPOCH + dt.timedelta(microseconds=microseconds)).isoformat(" ", "seconds")
    except OverflowError:
        return "later" if microseconds > 0 else "earlier"
