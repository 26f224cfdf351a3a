"""One use of a flow: its plan for some parameter values, and the engine that computes it."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from headrace.engines.choice import checked, choose
from headrace.engines.execute import execute
from headrace.engines.failures import StepError
from headrace.engines.frames import Rows
from headrace.flow.document import FlowFile
from headrace.flow.planner import Planner, Step
from headrace.flow.problems import Problem, RunError, raise_errors
from headrace.plan.graph import walk
from headrace.plan.protocols import NeedsData, Write
from headrace.plan.relations import Relation, Scan
from headrace.plan.schema import Schema
from headrace.runtime.home import home


class Session:
    """It is also the planner's `Resolver`."""

    def __init__(
        self, flow: FlowFile, params: Mapping[str, Any] | None = None, engine: str | None = None
    ) -> None:
        self.engine = checked(engine)
        self.planner = Planner(flow, params or {}, home() / "cache")
        self._may_compute = False

    def check(self, steps: Sequence[Step] | None = None) -> list[Problem]:
        """Plan these steps, or all, as far as that goes without computing rows."""
        return self.planner.plan(self.planner.steps.values() if steps is None else steps, self)

    def prepare(self, steps: Sequence[Step] | None = None) -> list[Problem]:
        """Plan to the end, and give the warnings. No row is computed while an error is known."""
        raise_errors(self.check(steps))
        self._may_compute = True
        raise_errors(problems := self.check(steps))
        return problems

    def table(self, name: str) -> tuple[Relation, list[Problem]]:
        """The plan of `id` or `id.port`, and the warnings on the way to it."""
        step, port = self.planner.port(name)
        warnings = self.prepare([step])
        return step.ports[port], warnings

    def collect(self, table: Relation) -> pl.DataFrame:
        return self.execute([(table, lambda rows: rows)])[0]

    def execute(self, results: Sequence[tuple[Relation, Write]]) -> list[pl.DataFrame]:
        tables = [table for table, _ in results]
        engine = choose(tables, self.engine).engine
        try:
            return execute(results, engine)
        except StepError as error:
            raise RunError(str(self._placed(error, tables, engine))) from error

    def _placed(self, error: StepError, tables: list[Relation], engine: str) -> Problem:
        origins = self.planner.origins
        step = origins.get(error.relation) if error.relation else None
        if error.relation is None:
            step = _first_to_fail(
                [table for table in walk(tables) if table in origins], engine, origins
            )
        if step is None:
            return self.planner.flow.problem(None, (), str(error))
        return self.planner.flow.problem(step.id, ("nodes", step.position), str(error))

    def computed(self, table: Relation) -> Relation:
        if not self._may_compute:
            raise NeedsData
        return Scan(Rows(table.schema, self.collect(table)))

    def values(self, table: Relation, column: str) -> Sequence[Any]:
        if not self._may_compute:
            raise NeedsData
        return self.collect(table)[column].to_list()

    def bind_sql(
        self, query: str, values: Mapping[str, Any], tables: Mapping[str, Schema]
    ) -> tuple[Schema, dict[str, list[str]]]:
        from headrace.engines.duckdb import sandbox  # noqa: PLC0415 - DuckDB is slow to import

        return sandbox.bind(query, values, tables)


def _first_to_fail(
    tables: list[Relation], engine: str, origins: Mapping[Relation, Step]
) -> Step | None:
    """An engine's own errors do not say where they arose, so run parts of the plan to find out."""

    def drain(rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.map_batches(pl.DataFrame.clear, streamable=True)

    def fails(count: int) -> bool:
        try:
            execute([(table, drain) for table in tables[: count + 1]], engine)
        except StepError:
            return True
        return False

    first = bisect_left(range(len(tables)), True, key=fails)
    return origins[tables[first]] if first < len(tables) else None
