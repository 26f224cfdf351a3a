"""Running a flow's outputs. None of them takes effect until all have been written."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from threading import Lock

import polars as pl

from headrace.errors import HeadraceError
from headrace.flow.problems import Problem
from headrace.formats.atomic import settling
from headrace.plan.measures import Request, aggregate
from headrace.plan.protocols import Finishing, Write
from headrace.plan.relations import Relation
from headrace.runtime.session import Session


@dataclass
class Written:
    """What one output has written."""

    node: str
    target: str
    rows: int = 0


def run(
    session: Session,
    warn: Callable[[Problem], None],
    watch: Callable[[list[Written]], None] = lambda _: None,
    commit: Callable[[], None] = lambda: None,
) -> list[Written]:
    """`watch` is given the outputs as they start; their row counts then grow. `commit` is
    called once all are written, as the last chance to stop before they take effect."""
    for warning in session.prepare():
        warn(warning)
    steps = [(step, step.sink) for step in session.planner.steps.values() if step.sink]
    flow = session.planner.flow
    if not steps and not session.checks():
        message = (
            "this flow has no output\n  Add a write_file node, or preview a node to see its rows."
        )
        raise HeadraceError(str(flow.problem(None, (), message)))
    written = {step: Written(step.id, sink.target) for step, sink in steps}
    watch(list(written.values()))
    try:
        with ExitStack() as stack:
            # In a fixed order, so that two runs never each hold a lock that the other waits for.
            staged = {
                step: stack.enter_context(sink.stage())
                for step, sink in sorted(steps, key=lambda pair: pair[1].target)
            }
            writes = [
                (s.ports["main"], _counting(write, written[s])) for s, write in staged.items()
            ]
            checks = session.unmade_checks([table for table, _ in writes])
            if results := [*writes, *map(_for_its_check, checks)]:
                session.execute(results)
            for warning in session.findings():
                warn(warning)
            for step, write in staged.items():
                _finish(write, partial(flow.problem, step.id, ("nodes", step.position)), warn)
            commit()
            with settling:
                stack.close()
    except OSError as error:
        raise HeadraceError(str(flow.problem(None, (), f"cannot write: {error}"))) from error
    return list(written.values())


def _for_its_check(table: Relation) -> tuple[Relation, Write]:
    """A result that makes a check, and asks for as little of its rows as can be."""
    return aggregate(table, [], {"rows": Request("count")}), lambda rows: rows


def _finish(write: Write, placed: Callable[..., Problem], warn: Callable[[Problem], None]) -> None:
    try:
        warnings = write.finish() if isinstance(write, Finishing) else ()
    except HeadraceError as error:
        raise HeadraceError(str(placed(str(error)))) from error
    for message in warnings:
        warn(placed(message, "warning"))


def _counting(write: Write, written: Written) -> Write:
    def count(batch: pl.DataFrame) -> pl.DataFrame:
        with lock:
            written.rows += batch.height
        return batch

    lock = Lock()
    return lambda rows: write(rows.map_batches(count, streamable=True))
