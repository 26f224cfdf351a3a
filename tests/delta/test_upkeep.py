import json
import os
import time

import pytest
from deltalake import DeltaTable

from headrace.delta import upkeep
from headrace.delta.committing import Outcome
from headrace.errors import HeadraceError


def restore(table, version):
    return upkeep.restore(table.location, version, table.stamp, table.locks)


def vacuum(table, hours, dry_run=False):
    return upkeep.vacuum(table.location, hours, table.stamp, table.locks, dry_run)


def age(table, days):
    """As if all so far had happened that long ago."""
    then = time.time() - days * 86400
    for commit in table.path.glob("_delta_log/*.json"):
        actions = [json.loads(line) for line in commit.read_text().splitlines()]
        for details in (details for action in actions for details in action.values()):
            for name in {"timestamp", "deletionTimestamp"}.intersection(details):
                details[name] -= days * 86_400_000
        commit.write_text("\n".join(map(json.dumps, actions)))
    for path in table.path.rglob("*"):
        os.utime(path, (min(then, path.stat().st_mtime),) * 2)


def test_restore_brings_back_rows_and_columns_as_a_new_version(table):
    table.write("append", {"id": [1, 2]})
    table.write("overwrite", {"other": ["x"]})
    assert restore(table, 0) == Outcome(2, True, 2, 0, 1)
    assert (table.rows(), table.rows(1)) == ([(1,), (2,)], [("x",)])
    assert table.live.history(1)[0].operation == "restore version 0"
    assert restore(table, 2) == Outcome(2, False)


@pytest.mark.parametrize("version", [0, 2])
def test_restore_keeps_tracking_on_and_a_copy_in_step(table, other, version):
    table.write("append", {"id": [1], "v": ["a"]})
    table.write("append", {"id": [2], "v": ["b"]}, track_changes=True)
    other.write("append", table.frame())
    table.write("upsert", {"id": [1, 3], "v": ["A", "c"]})
    restore(table, version)
    other.write("apply_changes", table.feed(2))
    assert table.live.tracked_since == 2
    assert other.rows() == table.rows() == table.rows(version)


def test_optimize_joins_files_and_shows_no_change(table):
    for id in range(3):
        table.write("append", {"id": [id]}, track_changes=True)
    assert upkeep.optimize(table.location, table.stamp, table.locks) == upkeep.Optimized(3, 3, 1)
    assert table.rows() == [(0,), (1,), (2,)]
    assert table.feed(2).is_empty()


def test_vacuum_says_beforehand_what_will_be_lost(table):
    table.write("append", {"id": [1], "p": ["a b%"]}, track_changes=True, partition_by=("p",))
    table.write("upsert", {"id": [1], "p": ["c"]})
    table.write("append", {"id": [2], "p": ["c"]})
    before = {path: path.stat().st_size for path in table.path.rglob("*.parquet")}
    assert vacuum(table, 0.5) == vacuum(table, 10**12) == upkeep.Vacuumed(0, 0, None, None)
    foreseen = vacuum(table, 0, dry_run=True)
    assert (len(table.feed(0)), table.live.version) == (2, 2)
    assert vacuum(table, 0) == foreseen
    gone = [size for path, size in before.items() if not path.exists()]
    assert foreseen == upkeep.Vacuumed(len(gone), sum(gone), feed_floor=1, version_floor=0)
    assert table.rows() == [(1, "c"), (2, "c")]
    assert table.feed(1)["id"].to_list() == [2]
    assert table.live.history(1)[0].operation == "vacuum"
    for lost in (lambda: table.feed(0), lambda: table.rows(0), lambda: restore(table, 0)):
        with pytest.raises(HeadraceError, match="can no longer be read"):
            lost()


def test_vacuum_keeps_a_long_retention_across_a_checkpoint(table):
    table.write("append", {"id": [1]})
    age(table, 60)
    table.write("overwrite", {"id": [2]})
    age(table, 10)
    DeltaTable(table.location).create_checkpoint()
    assert vacuum(table, 30 * 24).files == 0
    assert vacuum(table, 9 * 24).files == 1


def test_vacuum_leaves_what_is_not_the_tables(table, other):
    table.write("append", {"id": [1]})
    other.location = str(table.path / "within")
    other.write("append", {"id": [2]})
    (table.path / "export.parquet").write_text("mine")
    assert vacuum(table, 0).files == 0


def test_history_is_not_forgotten_with_age(table):
    table.write("append", {"id": [1]})
    DeltaTable(table.location).alter.set_table_properties({"delta.checkpointInterval": "1"})
    table.write("append", {"id": [2]})
    age(table, 60)
    table.write("append", {"id": [3]})
    assert table.rows(0) == [(1,)]
