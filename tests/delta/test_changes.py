import datetime as dt
import random

import polars as pl
import pytest
from deltalake import DeltaTable, write_deltalake

from headrace.delta import writing
from headrace.delta.changes import as_inserts, changes
from headrace.delta.committing import Outcome
from headrace.delta.orders import WriteOrder
from headrace.engines.frames import schema_of
from headrace.errors import HeadraceError


def brief(feed):
    return [row[:-1] for row in feed.rows()]


def test_the_feed_starts_after_the_write_that_turned_it_on(table):
    table.write("upsert", {"id": [1, 2], "v": ["a", "b"]}, track_changes=True)
    table.write("upsert", {"id": [3, 2], "v": ["c", "B"]})
    table.write("delete", {"id": [1]})
    assert table.live.tracked_since == 0
    assert brief(table.feed(0, preimages=True)) == [
        (2, "b", "update_preimage", 1),
        (2, "B", "update_postimage", 1),
        (3, "c", "insert", 1),
        (1, "a", "delete", 2),
    ]
    window = changes(table.live, 0, 1, False).scan().collect()
    assert window["id"].to_list() == [2, 3]
    assert set(window["_commit_timestamp"]) == {table.live.at_version(1).updated_at}


@pytest.mark.parametrize("id", [1, 2])
def test_an_existing_table_can_be_tracked_even_by_a_write_that_changes_nothing(table, id):
    table.write("append", {"id": [1]})
    version = table.write("upsert", {"id": [id]}, track_changes=True).version
    table.write("append", {"id": [3]}, track_changes=True)
    assert table.live.tracked_since == version
    assert table.feed(version)["id"].to_list() == [3]
    with pytest.raises(HeadraceError, match=f"turned on at version {version}"):
        table.feed(version - 1)


def test_the_floor_is_where_another_tool_last_turned_tracking_on(table):
    table.write("append", {"id": [1]}, track_changes=True)
    table.write("append", {"id": [1]})
    for setting in ("false", "true", "true"):
        DeltaTable(table.location).alter.set_table_properties(
            {"delta.enableChangeDataFeed": setting}
        )
        write_deltalake(table.location, pl.DataFrame({"id": [2]}), mode="append")
    assert [table.live.at_version(n).tracked_since for n in (1, 3, 4, 7)] == [0, None, 4, 4]


def test_every_window_has_the_full_schema(table):
    table.write("append", {"id": [1]}, track_changes=True)
    table.write("append", {"id": [2], "new": ["x"]})
    live = table.live
    for source in (*(changes(live, n, 9, False) for n in (0, 1, 5)), as_inserts(live)):
        assert list(source.schema)[2:] == ["_change_type", "_commit_version", "_commit_timestamp"]
        assert schema_of(source.scan().collect().schema) == source.schema
    assert table.feed(1).is_empty()
    assert sorted(brief(as_inserts(live).scan().collect())) == [
        (1, None, "insert", 1),
        (2, "x", "insert", 1),
    ]


def test_a_feed_is_the_same_in_one_window_or_many_and_with_partitions(table, other):
    for each, partition_by in ((table, ()), (other, ("p",))):
        each.write(
            "append", {"id": [1, 2], "p": "a"}, track_changes=True, partition_by=partition_by
        )
        each.write("upsert", {"id": [2, 3], "p": [None, "b"], "^at$": dt.datetime(2026, 1, 2)})
        each.write("append", {"id": [4], "p": "a b", "list": [[{"a": 1}]]})
        each.write("delete", {"id": [1, 3, 4]})
        each.write("overwrite", {"p": ["c"], "list": [[{"a": 2}]], "^at$": None, "id": [5]})
    windows = [
        changes(table.live, n, n + 1, True).scan().collect() for n in range(table.live.version)
    ]
    scanned, loaded = brief(pl.concat(windows)), brief(other.feed(0, preimages=True))
    whole = table.feed(0, preimages=True).rows()
    assert sorted(map(repr, pl.concat(windows).rows())) == sorted(map(repr, whole))
    assert [row[-2] for row in scanned] == [row[-2] for row in loaded]
    # A partitioned table gains columns in a version of their own.
    assert sorted(repr(row[:-1]) for row in scanned) == sorted(repr(row[:-1]) for row in loaded)
    assert len(scanned) == 9


def test_an_untracked_table_has_no_feed(table):
    table.write("append", {"id": [1]})
    with pytest.raises(HeadraceError, match="does not track"):
        table.feed(0)


def test_overwriting_a_tracked_table_warns_and_shows_deletes_then_inserts(table):
    table.write("append", {"id": [1]}, track_changes=True)
    assert "deleted and inserted" in writing.check(table.live, table.live.schema, WriteOrder())[0]
    table.write("overwrite", {"id": [1]})
    assert brief(table.feed(0)) == [(1, "delete", 1), (1, "insert", 1)]


@pytest.mark.parametrize(
    ("mode", "rows", "settings", "message"),
    [
        ("overwrite", {"id": [1]}, {"track_changes": True}, "does not go with overwrite"),
        ("overwrite", {"id": ["1"]}, {}, 'cannot change the type of "id"'),
        ("overwrite", {"id": [1], "v": [1]}, {"partition_by": ("v",)}, "change the partitions"),
        ("append", {"id": [1], "_Change_Type": ["x"]}, {}, 'cannot have the column "_Change'),
        ("apply_changes", {"id": [1]}, {}, 'needs the column "_change_type"'),
        ("apply_changes", {"id": [1], "_change_type": ["deleted"]}, {}, 'mean "delete"'),
        ("apply_changes", {"id": [1], "_change_type": [None]}, {}, 'unknown _change_type "null"'),
        ("apply_changes", {"id": [None], "_change_type": ["delete"]}, {}, '"id" is null'),
    ],
)
def test_refusals(table, mode, rows, settings, message):
    table.write("append", {"id": [1]}, track_changes=True)
    with pytest.raises(HeadraceError, match=message):
        table.write(mode, rows, **settings)


def test_the_last_change_of_each_key_wins_in_any_order_of_rows(table):
    table.write("append", {"id": [1, 2], "v": ["a", "b"]})
    feed = [
        (1, "A", "insert", 3),
        (1, "a", "delete", 3),
        (2, "B", "delete", 2),
        (2, "B", "update_postimage", 1),
        (3, "new", "update_postimage", 2),
        (3, "old", "update_preimage", 2),
        (4, "never here", "delete", 1),
    ]
    rows = pl.DataFrame(feed, ["id", "v", "_change_type", "_commit_version"], orient="row")
    assert table.write("apply_changes", rows) == Outcome(1, True, 1, 1, 1)
    assert table.rows() == [(1, "A"), (3, "new")]
    assert not table.write("apply_changes", rows).committed


def test_a_key_that_one_commit_repeats_is_warned_of(table):
    rows = pl.DataFrame({"id": 7, "v": [1, 2], "_change_type": "insert", "_commit_version": 1})
    order = WriteOrder("apply_changes", ("id",))
    with writing.staged(
        table.location, schema_of(rows.schema), order, table.stamp, table.locks
    ) as write:
        write(rows.lazy()).collect()
        assert write.finish()[0].endswith("only the last is kept: 7")
    assert table.rows() == [(7, 2)]


def test_a_copy_stays_in_step_with_a_feed(table, other):
    chance = random.Random(1)
    table.write("upsert", {"id": [0, 1], "v": [0, 0]}, track_changes=True)
    other.write("apply_changes", as_inserts(table.live).scan().collect())
    for _ in range(4):
        seen = table.live.version
        for mode in chance.choices(["upsert", "upsert", "delete", "overwrite"], k=3):
            table.write(
                mode, {"id": chance.sample(range(6), 3), "v": chance.choices(range(3), k=3)}
            )
        other.write("apply_changes", table.feed(seen, preimages=True))
        assert other.rows() == table.rows()
