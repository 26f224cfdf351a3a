"""Executing a plan: in one stage where possible, else in several, with rows in memory between."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import cast

import polars as pl

from headrace.engines import polars as polars_engine
from headrace.engines.engine import Engine, Stage
from headrace.engines.failures import StepError, translated
from headrace.engines.frames import Rows, dtype_of
from headrace.errors import HeadraceError
from headrace.plan.demand import demands
from headrace.plan.graph import walk
from headrace.plan.protocols import Write
from headrace.plan.relations import Assert, Relation, Sql
from headrace.plan.schema import Schema
from headrace.plan.steps import Check, Opaque

# Engines optimise a plan by recursion over its tree, in which a shared step stands once for each
# path to it. A plan is cut where that tree has grown to this many relations.
_LARGEST_TREE = 200

# Told of each check that lets the rows go on, with its warnings if it has any.
Checked = Callable[[Check, list[str]], None]


def _as_is(frame: pl.LazyFrame) -> pl.LazyFrame:
    return frame


def collect(relation: Relation, engine: str) -> pl.DataFrame:
    return execute([(relation, _as_is)], engine)[0]


def execute(
    results: Sequence[tuple[Relation, Write]], engine: str, checked: Checked = lambda *_: None
) -> list[pl.DataFrame]:
    """Pass each result's rows through its function. What they share is computed once."""
    return _Execution([relation for relation, _ in results], engine, checked).finish(results)


class _Execution:
    def __init__(self, results: Sequence[Relation], engine: str, checked: Checked) -> None:
        # By name, so that an engine that is not used is never imported.
        self.engine = cast(Engine, import_module(f"headrace.engines.{engine}"))
        self.checked = checked
        self.demands = demands(results)
        self.ready: dict[Relation, Rows] = {}
        self.computed: set[Relation | None] = set()

    def finish(self, results: Sequence[tuple[Relation, Write]]) -> list[pl.DataFrame]:
        sizes: dict[Relation, int] = {}
        for relation in self.demands:
            sizes[relation] = 1 + sum(sizes[t] for t in relation.inputs if t not in self.ready)
            if isinstance(relation, Sql):
                self._query(relation)
            elif isinstance(relation, Opaque):
                self._call(relation)
            elif isinstance(relation, Assert):
                self._assert(relation)
            elif sizes[relation] > _LARGEST_TREE:
                self._compute([relation])
        return self._run(results)

    def _query(self, relation: Sql) -> None:
        frames = [
            rows.frame[list(table.schema)]
            for table, rows in zip(relation.inputs, self._compute(relation.inputs), strict=True)
        ]
        result = import_module("headrace.engines.duckdb.sandbox").run(relation, frames)
        self._keep({relation: Rows(relation.schema, result)})

    def _call(self, relation: Opaque) -> None:
        inputs = self._compute(relation.inputs)
        routine = import_module(f"headrace.engines.routines.{relation.routine}")
        frames = [rows.frame for rows in inputs[: len(relation.tables)]]
        try:
            result: pl.DataFrame = routine.run(*frames, **relation.options)
        except HeadraceError as error:
            raise StepError(str(error), relation) from error
        columns = [
            column.cast(dtype_of(type)).alias(name)
            for column, (name, type) in zip(result, relation.result.items(), strict=True)
        ]
        schema = relation.result
        if relation.beside:
            schema, columns = Schema(inputs[-1].schema | schema), [*inputs[-1].frame, *columns]
        self._keep({relation: Rows(schema, pl.DataFrame({c.name: c for c in columns}))})

    def _assert(self, relation: Assert) -> None:
        rows, faults = self._compute(relation.inputs)
        messages = faults.frame.to_series().to_list()
        if messages and not (isinstance(relation, Check) and relation.warns):
            raise StepError("\n  ".join(messages), relation)
        if isinstance(relation, Check):
            self.checked(relation, messages)
        self._keep({relation: rows})

    def _compute(self, wanted: Sequence[Relation]) -> list[Rows]:
        """Compute these now, and with them whatever they share with the rest of the plan."""
        stage = dict.fromkeys(walk(wanted, skip=self.ready))
        kept = [
            relation
            for relation in stage
            if relation in wanted or (relation.inputs and self._is_read_outside(relation, stage))
        ]
        frames = self._run([(relation, _as_is) for relation in kept]) if kept else []
        rows = self.ready | {
            relation: Rows(relation.schema.only(frame.columns), frame)
            for relation, frame in zip(kept, frames, strict=True)
        }
        self.computed.update(stage)
        self._keep(rows)
        return [rows[relation] for relation in wanted]

    def _is_read_outside(self, relation: Relation, stage: dict[Relation, None]) -> bool:
        readers = self.demands[relation].readers
        return any(reader not in stage and reader not in self.computed for reader in readers)

    def _keep(self, rows: dict[Relation, Rows]) -> None:
        """Hold rows for as long as something has yet to read them."""
        self.computed.update(rows)
        held = (self.ready | rows).items()
        self.ready = {relation: r for relation, r in held if self._is_read_outside(relation, {})}

    def _run(self, results: Sequence[tuple[Relation, Write]]) -> list[pl.DataFrame]:
        failures = self.engine.ERRORS + polars_engine.ERRORS
        try:
            return self.engine.run(Stage(results, self.demands, self.ready))
        except failures as error:
            raise translated(error, self.demands) from error
