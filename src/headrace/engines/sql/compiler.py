"""Relations as SELECT statements, one named step for each.

SQL tables have no order, so a step whose order can be observed carries it in columns.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from headrace.engines.sql.dialect import Dialect
from headrace.plan import relations as plan
from headrace.plan.demand import Demand
from headrace.plan.expressions import Column
from headrace.plan.relations import Measure, SortKey

# A longer order is replaced by a row number.
_MOST_KEYS = 8


@dataclass(frozen=True, eq=False)
class Table:
    """A step, or with no query a table that the database has."""

    name: str
    # The SQL name of each column. No name is reused for other values, or differs only in case.
    columns: Mapping[str, str]
    order: Sequence[SortKey] = ()
    query: str = ""
    inputs: Sequence["Table"] = ()

    @property
    def carried(self) -> list[str]:
        return list(dict.fromkeys([*self.columns.values(), *(key.column for key in self.order)]))


def order_by(keys: Iterable[SortKey]) -> str:
    terms = [f"{key.column}{' DESC' * key.descending} NULLS LAST" for key in keys]
    return f" ORDER BY {', '.join(terms)}" if terms else ""


def _clause(keyword: str, names: Iterable[str]) -> str:
    listed = ", ".join(names)
    return f" {keyword} {listed}" if listed else ""


def _between(frame: plan.Frame) -> str:
    if frame == "remaining":
        return "CURRENT ROW AND UNBOUNDED FOLLOWING"
    first = frame - 1 if isinstance(frame, int) else "UNBOUNDED"
    return f"{first} PRECEDING AND {'CURRENT ROW' if frame else 'UNBOUNDED FOLLOWING'}"


@dataclass
class Compiler:
    dialect: Dialect
    _numbers: "count[int]" = field(default_factory=lambda: count(1))

    def fresh(self, name: str) -> str:
        return f"_{re.sub('[^a-z0-9]+', '_', name.lower())[:30].strip('_')}_{next(self._numbers)}"

    def step(
        self,
        inputs: Sequence[Table],
        columns: Mapping[str, str],
        order: Sequence[SortKey],
        computed: Mapping[str, str] | None = None,
        rest: str = "",
    ) -> Table:
        """Select the columns and the order's keys; those in `computed` from that SQL."""
        names = Table("", columns, order).carried
        terms = (f"{computed[n]} AS {n}" if computed and n in computed else n for n in names)
        query = f"SELECT {', '.join(terms)} FROM {inputs[0].name}{rest}"
        return Table(self.fresh("step"), columns, order, query, inputs)

    def numbered(self, table: Table) -> Table:
        """The table ordered by one column, which is never null."""
        row = self.fresh("row")
        computed = {row: f"row_number() OVER ({order_by(table.order)})"}
        return self.step([table], table.columns, [SortKey(row)], computed)

    def compile(self, relation: plan.Relation, demand: Demand, inputs: list[Table]) -> Table:
        inputs = [self.numbered(t) if len(t.order) > _MOST_KEYS else t for t in inputs]
        table = inputs[0]
        order = table.order if demand.ordered else ()
        kept = {name: table.columns[name] for name in demand.columns if name in table.columns}
        match relation:
            case plan.Project():
                return self._project(relation, demand, table, order)
            case plan.Filter():
                test = self.dialect.expression(relation.test, table.columns)
                return self.step(inputs, kept, order, rest=f" WHERE {test}")
            case plan.Aggregate():
                return self._aggregate(relation, demand, table)
            case plan.Window():
                return self._window(relation, demand, table, order)
            case plan.Join() | plan.AsofJoin():
                return self._join(relation, demand, *inputs)
            case plan.Union():
                return self._union(demand, inputs)
            case plan.Sort():
                keys = [*self._keys(table, relation.keys), *order] if demand.ordered else []
                return self.step(inputs, kept, keys)
            case plan.Limit():
                rest = f"{order_by(table.order)} LIMIT {min(relation.count, 2**62 - 1)}"
                return self.step(inputs, kept, order, rest=rest)
            case plan.Distinct():
                return self._distinct(relation, table, kept, order)
            case plan.Unpivot():
                return self._unpivot(relation, demand, table, order)
            case plan.Explode():
                return self._explode(relation, demand, table, order)
        raise TypeError(f"no SQL rule for {type(relation).__name__}")

    def _keys(self, table: Table, keys: Iterable[SortKey]) -> list[SortKey]:
        return [SortKey(table.columns[key.column], key.descending) for key in keys]

    def _project(
        self, relation: plan.Project, demand: Demand, table: Table, order: Sequence[SortKey]
    ) -> Table:
        columns, computed = {}, {}
        for name in demand.columns:
            value = relation.columns[name]
            if isinstance(value, Column):
                columns[name] = table.columns[value.name]
            else:
                columns[name] = self.fresh(name)
                computed[columns[name]] = self.dialect.expression(value, table.columns)
        return self.step([table], columns, order, computed)

    def _measure(self, measure: Measure, table: Table, place: str | None = None) -> str:
        """Only a measure of a window is given a `place`."""
        rules, in_window = self.dialect.measures, place is not None
        rule = (in_window and rules.get(f"{measure.func} over")) or rules[measure.func]
        value = "*" if measure.column is None else table.columns[measure.column]
        option = "" if measure.option is None else self.dialect.option(measure.option)
        order = "" if in_window else order_by(table.order)
        return rule.format(value, option, order=order, place=place)

    def _aggregate(self, relation: plan.Aggregate, demand: Demand, table: Table) -> Table:
        keys = {name: table.columns[name] for name in relation.keys}
        columns = {name: keys.get(name) or self.fresh(name) for name in demand.columns}
        computed = {
            columns[name]: self.dialect.typed(self._measure(measure, table), measure.type)
            for name, measure in relation.measures.items()
            if name in columns
        }
        order = [SortKey(key) for key in keys.values()] if demand.ordered else []
        return self.step([table], columns, order, computed, _clause("GROUP BY", keys.values()))

    def _window(
        self, relation: plan.Window, demand: Demand, table: Table, order: Sequence[SortKey]
    ) -> Table:
        partition = _clause("PARTITION BY", (table.columns[name] for name in relation.partition))
        keys, place = self._keys(table, relation.order), self.fresh("place")
        wanted = (relation.measures[n] for n in demand.columns if n in relation.measures)
        source = table
        if any(measure.func in ("first", "last") for measure in wanted):
            number = f"row_number() OVER ({partition}{order_by([*keys, *table.order])})"
            source = self.step(
                [table], {n: n for n in (*table.carried, place)}, (), {place: number}
            )

        def over(measure: Measure) -> str:
            rows = ""
            if measure.func in ("rank", "dense_rank"):
                rows = order_by(keys)
            elif measure.reads_order:
                rows = f"{order_by([*keys, *table.order])} ROWS BETWEEN {_between(measure.frame)}"
            sql = f"{self._measure(measure, table, place)} OVER ({partition}{rows})"
            return self.dialect.typed(sql, measure.type)

        columns = {name: table.columns.get(name) or self.fresh(name) for name in demand.columns}
        computed = {columns[n]: over(m) for n, m in relation.measures.items() if n in columns}
        return self.step([source], columns, order, computed)

    def _join(
        self, relation: plan.Join | plan.AsofJoin, demand: Demand, left: Table, right: Table
    ) -> Table:
        how = relation.how if isinstance(relation, plan.Join) else "asof"
        if demand.ordered and how in ("right", "full"):
            # A right row without a match must come after a left row whose keys are null.
            left = self.numbered(left)
        right = self._renamed(right)
        names = {**left.columns, **right.columns}
        tests = [f"{names[a]} = {names[b]}" for a, b in relation.keys]
        tests += [self.dialect.expression(test, names) for test in relation.expressions]
        if isinstance(relation, plan.AsofJoin):
            tests.append(f" {relation.comparison} ".join(names[name] for name in relation.on))
        test = " AND ".join(tests) or "TRUE"
        if how in ("semi", "anti"):
            rest = (
                f" WHERE {'NOT ' * (how == 'anti')}EXISTS (SELECT 1 FROM {right.name} WHERE {test})"
            )
        else:
            kind = self.dialect.asof_join if how == "asof" else f"{how.upper()} JOIN"
            rest = f" {kind} {right.name} ON {test}"
        order = [*left.order, *(() if how in ("semi", "anti", "asof") else right.order)]
        columns = {name: names[name] for name in demand.columns}
        return self.step([left, right], columns, order if demand.ordered else (), rest=rest)

    def _renamed(self, table: Table) -> Table:
        """The table with new SQL names, as both sides of a join may come from one table."""
        new = {old: self.fresh(old.rpartition("_")[0]) for old in table.carried}
        columns = {name: new[old] for name, old in table.columns.items()}
        order = [SortKey(new[key.column], key.descending) for key in table.order]
        return self.step([table], columns, order, {name: old for old, name in new.items()})

    def _union(self, demand: Demand, tables: list[Table]) -> Table:
        columns = {name: self.fresh(name) for name in demand.columns}
        order = [SortKey(self.fresh(name)) for name in ("part", "row") if demand.ordered]
        parts = []
        for number, table in enumerate(tables):
            computed = {new: table.columns[name] for name, new in columns.items()}
            if order:
                computed[order[0].column] = str(number)
                computed[order[1].column] = f"row_number() OVER ({order_by(table.order)})"
            parts.append(self.step([table], columns, order, computed).query)
        return Table(self.fresh("step"), columns, order, " UNION ALL ".join(parts), tables)

    def _distinct(
        self, relation: plan.Distinct, table: Table, kept: dict[str, str], order: Sequence[SortKey]
    ) -> Table:
        keys = _clause("PARTITION BY", (table.columns[name] for name in relation.keys))
        place, total = self.fresh("place"), self.fresh("total")
        computed = {place: f"row_number() OVER ({keys}{order_by(table.order)})"}
        computed[total] = f"count(*) OVER ({keys})"
        counted = self.step([table], {n: n for n in (*table.carried, *computed)}, (), computed)
        test = {"first": f"{place} = 1", "last": f"{place} = {total}", "none": f"{total} = 1"}
        return self.step([counted], kept, order, rest=f" WHERE {test[relation.keep]}")

    def _unpivot(
        self, relation: plan.Unpivot, demand: Demand, table: Table, order: Sequence[SortKey]
    ) -> Table:
        variable, value, place = (self.fresh(name) for name in ("variable", "value", "place"))
        lists = {
            variable: map(self.dialect.option, relation.on),
            value: (table.columns[name] for name in relation.on),
            place: map(str, range(len(relation.on))),
        }
        computed = {
            name: self.dialect.unnest.format(", ".join(items)) for name, items in lists.items()
        }
        names = {**table.columns, relation.variable: variable, relation.value: value}
        columns = {name: names[name] for name in demand.columns}
        return self.step([table], columns, [*order, SortKey(place)], computed)

    def _explode(
        self, relation: plan.Explode, demand: Demand, table: Table, order: Sequence[SortKey]
    ) -> Table:
        item, place = self.fresh("item"), self.fresh("place")
        items, places = (sql.format(table.columns[relation.column]) for sql in self.dialect.explode)
        names = {**table.columns, relation.column: item}
        columns = {name: names[name] for name in demand.columns}
        # The items are selected even if nothing reads them, as they make the rows.
        columns[relation.column] = item
        order = [*order, SortKey(place)] if demand.ordered else ()
        return self.step([table], columns, order, {item: items, place: places})
