import datetime as dt
import shutil

import polars as pl
import pytest
from deltalake import DeltaTable, write_deltalake

from headrace.delta.snapshot import find
from headrace.errors import HeadraceError


def test_a_folder_without_a_commit_is_no_table(table):
    assert table.live is None
    (table.path / "_delta_log").mkdir(parents=True)
    (table.path / "_delta_log" / f"{0:020}.json#1").write_text('{"commitInfo"')
    assert table.live is None
    table.write("error", {"id": [1]})
    assert table.rows() == [(1,)]


def test_a_snapshot_is_pinned_and_find_is_never_stale(table):
    table.write("append", {"id": [1]})
    first = table.live
    assert table.live is first
    table.write("append", {"id": [2]})
    write_deltalake(table.location, pl.DataFrame({"id": [3]}), mode="append")
    assert (first.rows, len(first.history()), first.source().scan().collect().rows()) == (
        1,
        1,
        [(1,)],
    )
    assert (table.live.version, table.live.rows) == (2, 3)
    assert table.live.bytes == sum(path.stat().st_size for path in table.path.glob("*.parquet"))


def test_a_table_made_anew_in_the_same_place_is_another(table):
    table.write("append", {"id": [1]})
    before = table.live.source().version
    shutil.rmtree(table.path)
    table.write("append", {"id": [2]})
    assert table.live.source().version != before


def test_history_is_in_our_words_whoever_wrote(table):
    table.write("upsert", {"id": [1, 2]})
    write_deltalake(table.location, pl.DataFrame({"id": [3]}), mode="append")
    DeltaTable(table.location).delete("id = 1")
    told = [
        (c.version, c.operation, c.author, c.note, c.inserted, c.deleted)
        for c in table.live.history()
    ]
    assert told == [
        (2, "delete", "", "", None, 1),
        (1, "append", "", "", 1, None),
        (0, "upsert", "ada", "nightly", 2, 0),
    ]
    assert len(table.live.history(2)) == 2


def test_time_travel(table):
    for id in (1, 2):
        table.write("append", {"id": [id]})
    live, tick = table.live, dt.timedelta(microseconds=1)
    second, first = (commit.at for commit in live.history())
    moments = [first - tick, first, second - tick, second.replace(tzinfo=None)]
    assert [live.version_at(moment) for moment in moments] == [-1, 0, 0, 1]
    for version in (-1, 2):
        with pytest.raises(HeadraceError, match="versions are 0 to 1"):
            live.at_version(version)


def test_a_filter_leaves_other_files_unread(table):
    table.write("append", {"id": [1], "v": ["a"]})
    [first] = table.live.paths
    table.write("append", {"id": [2], "v": ["b"]})
    first.write_bytes(b"not Parquet")
    rows = table.live.source().scan().filter(pl.col("id") == 2).select("v")
    assert rows.collect().rows() == [("b",)]


def test_a_table_that_cannot_be_read_says_why(table, other):
    mapped = {"delta.columnMapping.mode": "name"}
    write_deltalake(table.location, pl.DataFrame({"id": [1]}), configuration=mapped)
    with pytest.raises(HeadraceError, match="column mapping"):
        table.live.source()
    other.write("append", {"id": [1]})
    (other.path / "_delta_log" / f"{1:020}.json").write_text("{broken")
    with pytest.raises(HeadraceError, match="cannot read the table at"):
        find(other.location)


@pytest.mark.parametrize("name", ["a%20b", "[x]", "a#b"])
def test_a_path_that_deltalake_misreads_is_refused(tmp_path, name):
    with pytest.raises(HeadraceError, match="whose path holds"):
        find(str(tmp_path / name))
