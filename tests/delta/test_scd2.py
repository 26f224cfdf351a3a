import datetime as dt
from hashlib import sha256

import polars as pl
import pytest

from headrace.delta.committing import Outcome
from headrace.delta.orders import Scd2Columns, WriteOrder
from headrace.delta.upkeep import restore
from headrace.delta.writing import check
from headrace.errors import HeadraceError


def day(number):
    return dt.datetime(2026, 1, number, tzinfo=dt.UTC)


def load(table, number, tiers, **settings):
    rows = {"id": list(tiers), "tier": list(tiers.values()), "on": day(number).date()}
    return table.write("scd2", rows, effective_date="on", **settings)


def spans(table):
    rows = table.frame().sort("id", "valid_from")
    assert rows["is_current"].equals(rows["valid_to"].is_null())
    assert rows["sk"].n_unique() == len(rows)
    return rows.select("id", "tier", pl.col("valid_from", "valid_to").dt.day()).rows()


@pytest.mark.parametrize("partition_by", [(), ("is_current",)])
def test_a_change_closes_one_version_and_opens_the_next_in_one_commit(table, partition_by):
    table.write("scd2", {"id": [1, 2], "tier": ["free", "pro"]}, partition_by=partition_by)
    outcome = table.write("scd2", {"id": [1, 2, 3], "tier": ["pro", "pro", None]})
    assert outcome == Outcome(1, True, inserted=1, updated=1)
    assert next(table.live.table.history())["operation"] == "MERGE"
    rows = table.frame().sort("id", "valid_from")
    assert rows.columns == ["id", "tier", "sk", "valid_from", "valid_to", "is_current"]
    assert rows["is_current"].to_list() == [False, True, True, True]
    assert rows["valid_to"].to_list() == [rows["valid_from"][1], None, None, None]


def test_unchanged_dimension_commits_nothing(table):
    rows = {"id": [1, 2], "x": [float("nan"), None]}
    table.write("scd2", rows)
    assert table.write("scd2", rows, full_snapshot=True) == Outcome(0, False)


def test_the_surrogate_key_is_the_documented_hash_whatever_the_types(table):
    moment = pl.Series([day(1)]).dt.convert_time_zone("Europe/Amsterdam")
    keys = {
        "n": pl.Series([42], dtype=pl.Int32),
        "s": ["é:"],
        "b": [True],
        "d": [day(3).date()],
        "t": moment,
    }
    table.write("scd2", keys | {"on": day(2)}, merge_keys=tuple(keys), effective_date="on")
    text = "2:423:é:4:true10:2026-01-0327:2026-01-01T00:00:00.000000Z27:2026-01-02T00:00:00.000000Z"
    assert table.frame()["sk"].to_list() == [sha256(text.encode()).hexdigest()]


def test_only_compare_columns_count_as_a_change(table):
    settings = {"compare_columns": ("tier",)}
    table.write("scd2", {"id": [1], "tier": ["a"], "seen": [1]}, **settings)
    assert not table.write("scd2", {"id": [1], "tier": ["a"], "seen": [2]}, **settings).committed
    table.write("scd2", {"id": [1], "tier": ["b"], "seen": [3]}, **settings)
    assert [row[:3] for row in table.rows()] == [(1, "a", 1), (1, "b", 3)]


def test_a_full_snapshot_ends_absent_keys_which_may_come_back(table):
    load(table, 1, {1: "a", 2: "b"})
    assert not load(table, 2, {1: "a"}).committed
    assert load(table, 3, {1: "a"}, full_snapshot=True) == Outcome(1, True, deleted=1)
    with pytest.raises(HeadraceError, match="not later"):
        load(table, 2, {2: "b"})
    assert load(table, 5, {1: "c", 2: "b"}, full_snapshot=True) == Outcome(2, True, 1, 1)
    assert spans(table) == [(1, "a", 1, 5), (1, "c", 5, None), (2, "b", 1, 3), (2, "b", 5, None)]


def test_an_empty_input_is_skipped_even_as_a_full_snapshot(table):
    table.write("scd2", {"id": [1]})
    assert not table.write("scd2", {"id": [], "new": []}, full_snapshot=True).committed


@pytest.mark.parametrize("number", [4, 5])
def test_a_change_must_be_dated_after_the_current_version(table, number):
    load(table, 5, {1: "a", 2: "b"})
    with pytest.raises(HeadraceError, match=r'"on" is not later .* for 2\n'):
        load(table, number, {1: "a", 2: "c", 3: "d"})


def test_a_version_never_ends_before_it_began_when_the_clock_is_behind(table):
    future = dt.datetime(2999, 1, 1, tzinfo=dt.UTC)
    table.write("scd2", {"id": [1, 2], "v": 1, "on": future}, effective_date="on")
    table.write("scd2", {"id": [1], "v": 2, "on": future}, full_snapshot=True)
    ended = table.frame().drop_nulls("valid_to")
    assert (ended["valid_to"] > ended["valid_from"]).to_list() == [True, True]


def test_columns_can_be_renamed_and_added(table):
    names = Scd2Columns("row key", "^from$", "to", "*")
    table.write("scd2", {"id": [1, 2], "sk": ["mine", "mine"]}, scd2_columns=names)
    table.write("scd2", {"id": [1, 2], "sk": "mine", "new": [None, 5]}, scd2_columns=names)
    assert table.live.scd2 == (("id",), names)
    assert sorted((r[0], r[5], r[6]) for r in table.frame().rows()) == [
        (1, True, None),
        (2, False, None),
        (2, True, 5),
    ]


@pytest.mark.parametrize(
    ("mode", "rows", "settings", "message"),
    [
        *((mode, {}, {}, "would break") for mode in ("append", "upsert", "update", "delete")),
        ("scd2", {"id": [1, 1], "tier": "x"}, {}, "repeated"),
        ("scd2", {"id": [None]}, {}, "is null"),
        ("scd2", {"id": [1.0]}, {}, 'business key "id" is float'),
        ("scd2", {"Valid_To": [1]}, {}, '"Valid_To", which these rows have already'),
        ("scd2", {}, {"merge_keys": ("tier",)}, 'business key is "id", not "tier"'),
        ("scd2", {}, {"scd2_columns": Scd2Columns("key")}, "SCD2 columns are"),
        ("scd2", {}, {"scd2_columns": Scd2Columns("valid_to")}, "four names"),
        ("scd2", {}, {"compare_columns": ("tear",)}, 'Did you mean "tier"'),
        ("scd2", {}, {"compare_columns": ("id",)}, "cannot also be"),
        ("scd2", {}, {"effective_date": "tier"}, '"tier" is string'),
        ("scd2", {"on": [None]}, {"effective_date": "on"}, '"on" is null for 1'),
        ("scd2", {}, {"track_changes": True}, "cannot track"),
    ],
)
def test_guardrails(table, mode, rows, settings, message):
    table.write("scd2", {"id": [1], "tier": ["free"]})
    with pytest.raises(HeadraceError, match=message):
        table.write(mode, {"id": [1], "tier": ["pro"]} | rows, **settings)
    assert table.live.version == 0


def test_a_new_version_needs_every_column(table):
    table.write("scd2", {"id": [1], "tier": ["free"]})
    with pytest.raises(HeadraceError, match='lack the table\'s column "tier"'):
        table.write("scd2", {"id": [1]})


def test_an_overwrite_ends_the_history_and_a_restore_brings_it_back(table):
    table.write("scd2", {"id": [1]})
    assert "ends the table's SCD2" in check(table.live, table.live.schema, WriteOrder())[0]
    table.write("overwrite", table.frame())
    with pytest.raises(HeadraceError, match="never converted"):
        table.write("scd2", {"id": [1]})
    restore(table.location, 0, table.stamp, table.locks)
    assert table.write("scd2", {"id": [2]}).inserted == 1
