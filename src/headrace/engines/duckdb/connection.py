"""Private, short-lived DuckDB databases."""

import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

import duckdb

Connection = duckdb.DuckDBPyConnection
T = TypeVar("T")


@contextmanager
def connect() -> Iterator[Connection]:
    """An empty database that downloads nothing, and spills to a folder of its own."""
    with tempfile.TemporaryDirectory(prefix="headrace-") as spill:
        config: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "allow_community_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": spill,
        }
        connection = duckdb.connect(config=config)
        try:
            connection.execute(
                "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian';"
                "SET enable_progress_bar = false; SET max_expression_depth = 5000"
            )
            yield connection
        finally:
            connection.close()


def interruptibly(connection: Connection, work: Callable[[], T]) -> T:
    """DuckDB can compute for minutes without noticing Ctrl+C, so it works on another thread."""
    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(work)
        try:
            # Once Polars is imported, a signal no longer ends a wait that has no timeout.
            while not wait([outcome], 0.05).done:
                pass
            return outcome.result()
        finally:
            while not outcome.done():
                connection.interrupt()
                wait([outcome], 0.05)
