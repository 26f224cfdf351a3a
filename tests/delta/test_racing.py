"""Writers that meet, and writers that die."""

import os
import random
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import deltalake
import polars as pl
import pytest

from headrace.delta import upkeep, writing
from headrace.delta.orders import Stamp, WriteOrder
from headrace.engines.frames import schema_of
from headrace.errors import HeadraceError

PRELUDE = """
import itertools, os, pathlib, sys
import deltalake, polars as pl, pyarrow
from headrace.delta import writing
from headrace.delta.orders import Stamp, WriteOrder

location, locks, name = sys.argv[1:]

def write(mode, rows, **transactions):
    order, stamp = WriteOrder(mode, ("id",)), Stamp(name, transactions=transactions)
    writing.write(location, pl.DataFrame(rows), order, stamp, pathlib.Path(locks))

print(flush=True)
sys.stdin.read()
"""


@contextmanager
def writers(table, script, names="a", share_locks=True):
    """Processes that start the script at the same moment."""
    with ExitStack() as stack:
        started = []
        for name in names:
            locks = table.locks if share_locks else table.locks / name
            command = [sys.executable, "-c", PRELUDE + script, table.location, locks, name]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            started.append(stack.enter_context(process))
            stack.callback(process.kill)
        for process in started:
            process.stdout.readline()
        for process in started:
            process.stdin.close()
        yield started


@pytest.mark.parametrize("share_locks", [False, pytest.param(True, marks=pytest.mark.full)])
def test_concurrent_writers_all_succeed_creation_included(table, share_locks):
    script = """
for n in range(4):
    write("upsert", {"id": [n], "by": [name]})
    write("append", {"id": [100], "by": [name]})
    write("append", {"id": [200 + n], "by": [name]}, cursor=n)
"""
    with writers(table, script, "abc", share_locks) as processes:
        assert [process.wait(120) for process in processes] == [0] * 3
    assert sorted(table.frame()["id"]) == [0, 1, 2, 3, *[100] * 12, 200, 201, 202, 203]


@pytest.mark.full
def test_concurrent_scd2_writers_leave_one_unbroken_history(table):
    script = 'for n in range(4): write("scd2", {"id": [1], "v": [f"{name}{n}"]})'
    with writers(table, script, "abcd", share_locks=False) as processes:
        assert [process.wait(120) for process in processes] == [0] * 4
    rows = table.frame().sort("valid_from")
    assert len(rows) == 16
    assert rows["valid_to"].equals(rows["valid_from"].shift(-1))


@pytest.fixture
def overtaken(table, monkeypatch):
    """Another tool appends the id 9 between our reading of the table and our commit."""
    write = deltalake.write_deltalake

    def second(*arguments, **settings):
        monkeypatch.undo()
        write(table.location, pl.DataFrame({"id": [9]}), mode="append")
        write(*arguments, **settings)

    return lambda: monkeypatch.setattr(deltalake, "write_deltalake", second)


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize(("mode", "ids"), [("overwrite", [2]), ("upsert", [9]), ("append", [9, 9])])
def test_a_writer_that_is_overtaken_acts_as_the_later_one(table, overtaken, exists, mode, ids):
    if exists:
        table.write("append", pl.DataFrame(schema={"id": int}))
    overtaken()
    table.write(mode, {"id": ids[:1]})
    assert table.frame()["id"].to_list() == ids


def test_an_edit_that_is_overtaken_is_a_conflict(table, overtaken):
    table.write("append", {"id": [1]})
    overtaken()
    new = [pl.DataFrame({"id": [2]})]
    with pytest.raises(writing.Conflict):
        writing.edit(table.location, 0, ["id"], new, pl.DataFrame(), table.stamp, table.locks)


def test_staged_rows_are_checked_again_if_the_table_has_moved(table):
    rows = pl.DataFrame({"id": [2.5]})

    def run():
        order = WriteOrder("append")
        with writing.staged(
            table.location, schema_of(rows.schema), order, table.stamp, table.locks
        ) as write:
            write(rows.lazy()).collect()
            write.finish()
            table.write("append", {"id": [1]})

    with pytest.raises(HeadraceError, match=r"cannot hold 2\.5"):
        run()


@pytest.mark.parametrize("kills", [1, pytest.param(8, marks=pytest.mark.full)])
def test_a_kill_at_any_moment_leaves_a_whole_table(table, kills):
    script = """
for n in itertools.count():
    write("overwrite" if n % 3 else "upsert", {"id": range(20_000), "v": n}, loop=n)
"""
    chance = random.Random(1)
    for _ in range(kills):
        with writers(table, script):
            while not table.live:
                time.sleep(0.01)
            time.sleep(chance.uniform(0, 0.5))
        rows = table.frame()
        assert len(rows) == table.live.rows == 20_000
        assert set(rows["v"]) == {table.live.table.transaction_version("loop")}
    assert table.write("append", {"id": [-1]}, Stamp("next")).committed
    upkeep.vacuum(table.location, 0, table.stamp, table.locks)
    assert {path for path in table.path.iterdir() if path.is_file()} == set(table.live.paths)


def test_what_a_killed_writer_left_is_removed_once_nobody_can_need_it(table):
    script = """
deltalake.write_deltalake = lambda *a, **k: os.kill(os.getpid(), 9)
write("append", {"id": [0]})
"""
    with writers(table, script) as [process]:
        assert process.wait(60) == -9
    # What it would have written before its commit.
    table.write("append", {"id": [0]})
    [left] = table.live.paths
    log = table.path / "_delta_log"
    (log / f"{0:020}.json").rename(unfinished := log / f"{0:020}.json#7")
    table.write("error", {"id": [1]})
    table.write("overwrite", {"id": [2]})
    assert left.exists()
    for path in (*table.path.rglob("*"), *table.locks.iterdir()):
        os.utime(path, (time.time() - 2 * 86400,) * 2)
    (earlier := left.with_name(left.name.replace("part-00000", "part-00001"))).touch()
    os.utime(earlier, (0, 0))
    table.write("append", {"id": [3]})
    assert (left.exists(), unfinished.exists(), earlier.exists()) == (False, False, True)
    assert (table.rows(0), table.rows()) == ([(1,)], [(2,), (3,)])
