"""Rows for the periods that a table has none in.

Periods are numbered from the first, and each gap between two numbers is counted out. So the work
follows the rows that are added, and no join is needed, in which null groups would match nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from headrace.plan import operators as op
from headrace.plan.casts import as_text
from headrace.plan.expressions import Column, Expr, call, is_null, null, when
from headrace.plan.functions.dates import date_diff, date_trunc, shifted
from headrace.plan.measures import Request, aggregate, window
from headrace.plan.moments import in_zone_of, wall_clock
from headrace.plan.relations import Assert, Explode, Relation, SortKey
from headrace.plan.rows import project, where, with_columns
from headrace.plan.schema import unused
from headrace.plan.stacking import stack
from headrace.plan.types import INT, list_of
from headrace.plan.values import literal

MAX_ADDED = 10_000_000
CLOCK_UNITS = ("hour", "minute", "second")


@dataclass(frozen=True)
class Spine:
    table: Relation
    column: str
    groups: Sequence[str]
    unit: str
    every: int
    # Where one is None, it is the table's, or with `own_range` each group's.
    start: Expr | None
    end: Expr | None
    own_range: bool

    def missing(self, at_end: bool) -> Relation:
        """The groups and the date of each period without a row: its start, or else its last day."""
        first, slot, count, step = self._names("first", "slot", "count", "step")
        gaps = _limited(self._gaps(), Column(INT, count))
        steps = call("series", list_of(INT), Column(INT, count))
        rows = Explode(with_columns(gaps, {step: steps}), step)
        number = op.add(op.add(Column(INT, slot), Column(INT, step)), 1 + at_end)
        date = shifted(rows.schema.column(first), op.multiply(number, self.every), self.unit)
        date = shifted(date, literal(-1), "day") if at_end else date
        date = in_zone_of(self.table.schema.column(self.column), date)
        return project(rows, rows.schema.columns(self.groups) | {self.column: date})

    def _gaps(self) -> Relation:
        """The periods that have rows, by their `slot`, and the `count` of missing ones after each.
        In every group, the slot -1 stands before the first."""
        first, last, slot, after, count = self._names("first", "last", "slot", "after", "count")
        rows = self._periods()
        period, low, high = rows.schema.columns([self.column, first, last]).values()
        inside = when(op.between(period, low, high), self._slot(low, period))
        rows = with_columns(rows, {slot: when(is_null(period), literal(-1), inside)})
        rows = where(rows, op.and_(op.le(low, high), op.not_(is_null(Column(INT, slot)))))
        following = Request("lag", Column(INT, slot), -1)
        rows = window(rows, self.groups, [SortKey(slot)], {after: following})
        until = op.coalesce(Column(INT, after), op.add(self._slot(low, high), 1))
        rows = with_columns(rows, {count: op.subtract(op.subtract(until, Column(INT, slot)), 1)})
        return where(rows, op.gt(Column(INT, count), 0))

    def _periods(self) -> Relation:
        """Each group's periods and a null one, with the `first` and `last` that it should have."""
        first, last, count = self._names("first", "last", "count")
        period = self._period(self.table.schema.column(self.column))
        rows = with_columns(self.table, {self.column: period})
        periods = aggregate(rows, [*self.groups, self.column], {})
        groups = aggregate(periods, self.groups, {count: Request("count")})
        # Without groups that is one row even for an empty table, which given bounds can fill.
        groups = with_columns(groups, {self.column: null(period.type)})
        rows = stack([periods, groups], ["periods", "groups"])
        value = rows.schema.column(self.column)
        ends = {first: Request("min", value), last: Request("max", value)}
        rows = window(rows, self.groups if self.own_range else [], [], ends)
        given = {first: self.start, last: self.end}
        return with_columns(rows, {n: self._period(end) for n, end in given.items() if end})

    def _period(self, moment: Expr) -> Expr:
        """Days and longer periods are kept off the zone, in which midnight may not exist."""
        return date_trunc(self.unit, moment if self.unit in CLOCK_UNITS else wall_clock(moment))

    def _slot(self, first: Expr, period: Expr) -> Expr:
        return op.quotient(date_diff(self.unit, first, period), self.every)

    def _names(self, *names: str) -> list[str]:
        return [unused(name, self.table.schema) for name in names]


def _limited(gaps: Relation, count: Expr) -> Relation:
    totals = aggregate(gaps, [], {"total": Request("sum", count)})
    total = totals.schema.column("total")
    message = op.join_text(
        "filling the gaps would add ",
        as_text(total),
        f" rows, and the limit is {MAX_ADDED:,}\n"
        "  Look for a stray date, set start and end, or choose a longer unit.",
    )
    return Assert(gaps, project(where(totals, op.gt(total, MAX_ADDED)), {"fault": message}))
