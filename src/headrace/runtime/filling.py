"""Caching whole steps, after a preview, so that the next edit starts from them."""

from pathlib import Path
from threading import Lock

import polars as pl

from headrace.errors import HeadraceError
from headrace.flow.planner import Step
from headrace.plan.fingerprint import digest, is_volatile
from headrace.plan.graph import walk
from headrace.plan.relations import Limit, Relation, Scan, Values
from headrace.runtime.cache import StepCache
from headrace.runtime.session import Session
from headrace.runtime.settings import MEGABYTE


def uncached(session: Session, cache: StepCache, node: str) -> list[str]:
    """The keys of what `fill` would compute."""
    return [session.key(table) for _, table in _missing(session, cache, node)]


def notes(session: Session, cache: StepCache, node: str) -> list[str]:
    """Which of the node and its inputs are known to be too big to cache."""
    return [
        f'"{step.id}" is too big to cache ({reason.decode()}), so previews compute it afresh. '
        "A sample on its source makes them faster."
        for step, table in _worth_caching(session, node)
        if (reason := cache.data(_refusal(session.key(table))))
    ]


def fill(session: Session, cache: StepCache, node: str) -> None:
    session.table(node)
    for _, table in _missing(session, cache, node):
        bounds = _Bounds(cache)
        try:
            with cache.writing(session.key(table)) as draft:
                bounds.write(session, table, draft)
        except (HeadraceError, OSError):
            # A step can fail on rows or columns that no preview reads. That needs no note.
            cache.put_data(_refusal(session.key(table)), bounds.passed.encode())


def give_up(cache: StepCache, keys: list[str]) -> None:
    """For when `fill` was stopped: blame the step that it had reached."""
    if key := next((key for key in keys if _is_missing(cache, key)), None):
        cache.put_data(_refusal(key), b"it takes too much time or memory")


def _worth_caching(session: Session, node: str) -> list[tuple[Step, Relation]]:
    """The node's inputs, for editing it, and then the node, for adding the next."""
    step, port = session.planner.port(node)
    tables = {source.ports[name]: source for source, name in reversed([*step.wires, (step, port)])}
    return [(step, table) for table, step in reversed(tables.items()) if not _is_quick(table)]


def _is_quick(table: Relation) -> bool:
    return isinstance(table, Values) or (
        isinstance(table, Scan) and bool(table.source.parquet_file)
    )


def _missing(session: Session, cache: StepCache, node: str) -> list[tuple[Step, Relation]]:
    return [
        (step, table)
        for step, table in _worth_caching(session, node)
        if _is_missing(cache, session.key(table)) and not any(map(is_volatile, walk([table])))
    ]


def _is_missing(cache: StepCache, key: str) -> bool:
    return not cache.has(key) and not cache.has(_refusal(key))


def _refusal(key: str) -> str:
    return digest(key, "refused")


class _Bounds:
    """Writes a step, and gives up as soon as it is too big."""

    def __init__(self, cache: StepCache) -> None:
        self._cache = cache
        self._rows = self._bytes = 0.0
        self._lock = Lock()
        self.passed = ""

    def write(self, session: Session, table: Relation, draft: Path) -> None:
        def sink(rows: pl.LazyFrame) -> pl.LazyFrame:
            counted = rows.map_batches(self._admit, streamable=True)
            return counted.sink_ipc(draft, compression="uncompressed", lazy=True)

        # The limit also fixes the order of the rows, which later steps may observe.
        session.attempt([(Limit(table, self._cache.max_step_rows + 1), sink)])
        self._check(self._rows, draft.stat().st_size)

    def _admit(self, batch: pl.DataFrame) -> pl.DataFrame:
        with self._lock:
            self._rows += batch.height
            self._bytes += batch.estimated_size()
            self._check(self._rows, self._bytes)
        return batch

    def _check(self, rows: float, size: float) -> None:
        if rows > self._cache.max_step_rows:
            self.passed = f"over {self._cache.max_step_rows:,} rows"
        elif size > self._cache.max_step_bytes:
            self.passed = f"over {self._cache.max_step_bytes / MEGABYTE:,.4g} MB"
        if self.passed:
            raise HeadraceError(self.passed)
