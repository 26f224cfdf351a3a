import datetime as dt
import json
from decimal import Decimal
from pathlib import Path

import polars as pl
import pyarrow as pa
import pytest
from deltalake import write_deltalake

import headrace as hr
from headrace.catalog import entries
from headrace.catalog.editing import slices
from headrace.catalog.editing.saving import Edits
from headrace.delta import writing
from headrace.errors import HeadraceError
from headrace.runtime.catalog import editing
from headrace.runtime.catalog.access import own_workspace
from headrace.workspace import User
from tests.catalog.using import put, rows, tracked

ADA = User("owner", "Ada")


def entry(name="t"):
    return entries.get(own_workspace(), ADA, name)


def live():
    return entries.live(entry())


def ask(task, model=None, status=200, table="t", **request):
    if model:
        request = model(**{"version": live().version} | request)
    answer = editing.answer(editing.Order(task, ADA, entry(table), request or None))
    assert answer.status == status, answer.body
    return json.loads(answer.body)


def load(keys=("id",), **request):
    return ask(editing.load, editing.SliceRequest, keys=keys, **request)


def save(keys=("id",), **edits):
    return ask(editing.save, Edits, keys=keys, **edits)


def faults(**edits):
    version = live().version
    found = save(status=422, **edits)["faults"]
    assert live().version == version
    return [fault["message"] for fault in found]


def change(*key, **cells):
    return {"key": key, "cells": cells}


def foreign(table):
    write_deltalake("elsewhere", table)
    entries.register(own_workspace(), ADA, "t", Path("elsewhere"))


def test_all_kinds_of_edit_are_one_version_under_the_users_name():
    put("t", id=[1, 2, 3, 4], name=["a", "b", "c", "d"], n=[10, 20, 30, 40])
    saved = save(
        columns=[{"name": "ok", "dtype": "bool"}],
        changed=[change("1", name="", ok="yes"), change("2", name=None, n="")],
        added=[{"id": "5", "n": " 50 "}],
        deleted=[["3"]],
    )
    assert saved == {"version": 1, "committed": True, "inserted": 1, "updated": 2, "deleted": 1}
    assert rows("t") == [
        (1, "", 10, True),
        (2, None, None, None),
        (4, "d", 40, None),
        (5, None, 50, None),
    ]
    assert [(c.operation, c.author) for c in live().history(1)] == [("edit", "Ada")]
    assert len(rows("t", version=0)) == 4


def test_a_new_column_needs_no_values_and_no_change_commits_nothing():
    put("t", id=[1], n=[1])
    assert not save(changed=[change("1", n="01")])["committed"]
    assert save(columns=[{"name": "price", "dtype": "decimal(9,2)"}])["version"] == 1
    save(columns=[{"name": "at", "dtype": "datetime"}], changed=[change("1", at="2026-01-02")])
    assert rows("t") == [(1, 1, None, dt.datetime(2026, 1, 2))]


def test_every_type_comes_back_as_it_went_out_even_as_a_key():
    moment = dt.datetime(2026, 3, 29, 1, 30, 0, 123456)
    frame = pl.DataFrame(
        {
            "big": [2**63 - 1],
            "^a.*$": [' x\n"é" '],
            "exact": pl.Series([Decimal("1234567890123456789012345678.0000000001")]),
            "double": [0.1 + 0.2],
            "single": pl.Series([0.1], dtype=pl.Float32),
            "at": [moment],
            "zoned": [moment.replace(tzinfo=dt.UTC)],
            "day": [moment.date()],
            "flag": [True],
        }
    )
    foreign(frame.with_columns(note=pl.lit("old"), tags=pl.lit(["é"])).to_arrow())
    [[*key, _, tags]] = load(frame.columns, where="big > 0")["rows"]
    assert key[0] == "9223372036854775807"
    assert key[3:6] == ["0.30000000000000004", "0.1", "2026-03-29 01:30:00.123456"]
    assert tags == '["é"]'
    assert save(frame.columns, changed=[change(*key, note="new")])["updated"] == 1
    assert load(frame.columns)["rows"] == [[*key, "new", tags]]


def test_a_value_that_would_be_rounded_or_cut_is_named_with_its_row_and_column():
    columns = {
        "id": pa.array([1]),
        "n": pa.array([1]),
        "small": pa.array([1], pa.int8()),
        "price": pa.array([Decimal(1)], pa.decimal128(5, 2)),
        "single": pa.array([1.0], pa.float32()),
        "at": pa.array([dt.datetime(2026, 1, 1)]),
        "tags": pa.array([["a"]]),
    }
    foreign(pa.table(columns))
    typed = {"n": "2.75", "small": "128", "price": "1.239", "single": "1e60", "tags": "[]"}
    assert faults(changed=[change("1", **typed, at="2026-01-01 00:00:00.1234567")]) == [
        'row id = 1, column "n": cannot read "2.75" as int',
        'row id = 1, column "small": int8 cannot hold "128"',
        'row id = 1, column "price": decimal(5,2) cannot hold "1.239"',
        'row id = 1, column "single": float32 cannot hold "1e60"',
        'row id = 1, column "tags": a list cannot be typed in',
        'row id = 1, column "at": datetime cannot hold "2026-01-01 00:00:00.1234567"',
    ]


def test_keys_are_checked_by_value_against_the_whole_table():
    put("t", id=[1, 7], n=[1, 2])
    added = [{"id": "007"}, {"id": "8"}, {"id": "+8"}, {"n": "1"}]
    assert faults(changed=[change("1", id="2"), change("9", n="1")], added=added) == [
        'row id = 1, column "id": a key cannot be changed; delete the row and add another',
        'new row 4, column "id": a key needs a value',
        'row id = 9, column "id": the table has no such row',
        'new row 1 (id = 007), column "id": the table has a row with this key already',
        'new row 3 (id = +8), column "id": another new row has this key',
    ]


def test_a_row_deleted_and_added_again_is_replaced():
    put("t", id=[1], a=["x"], b=["y"])
    save(deleted=[["1"]], added=[{"id": "1", "a": "z"}])
    assert rows("t") == [(1, "z", None)]


def test_a_column_that_allows_no_null_is_held_to_it():
    schema = pa.schema([("id", pa.int64()), pa.field("n", pa.int64(), nullable=False)])
    foreign(pa.table({"id": [1], "n": [1]}, schema))
    assert len(faults(changed=[change("1", n=None)], added=[{"id": "2"}])) == 2
    save(changed=[change("1", n="5")], added=[{"id": "2", "n": "6"}])
    assert rows("t") == [(1, 5), (2, 6)]


@pytest.mark.parametrize(
    ("name", "dtype", "reason"),
    [("n", "int", "already"), ("N", "int", "only in case"), ("x", "time", "cannot hold the time")],
)
def test_a_new_column_must_suit_the_table(name, dtype, reason):
    put("t", id=[1], n=[1])
    with pytest.raises(HeadraceError, match=reason):
        save(columns=[{"name": name, "dtype": dtype}])


def test_the_version_is_checked_on_loading_and_again_under_the_commits_lock(monkeypatch):
    put("t", id=[1], n=[1])
    put("t", id=[1], n=[2])
    assert load(version=0, status=409)["version"] == 1
    assert ask(editing.mint, editing.MintRequest, 409, version=0)["operation"] == "overwrite"
    edit = writing.edit

    def overtaken(*arguments):
        put("t", id=[1], n=[3])
        return edit(*arguments)

    monkeypatch.setattr(writing, "edit", overtaken)
    assert save(changed=[change("1", n="9")], status=409)["version"] == 2
    assert rows("t") == [(1, 3)]


def test_only_a_plain_delta_table_can_be_edited():
    put("history", "scd2", id=[1], n=[1])
    hr.from_dict({"id": [1]}).write_catalog("view", write_mode="virtual")
    pl.DataFrame({"id": [1]}).write_parquet("file.parquet")
    entries.register(own_workspace(), ADA, "file", Path("file.parquet"))
    for table, reason in {"history": "an SCD2", "view": "a virtual", "file": "a Parquet"}.items():
        with pytest.raises(HeadraceError, match=f"cannot be edited: it is {reason}"):
            ask(editing.describe, table=table)


def test_a_key_must_hold_beyond_the_slice_and_only_such_keys_are_suggested():
    n = list(range(12_000))
    late = {"twice": [*n, 5], "gap": [*n, None], "name": [f"n{i}" for i in [*n, -1]]}
    foreign(pa.table(late | {"order_id": [*n, -1]}))
    assert ask(editing.suggest_keys)["keys"] == [["order_id"], ["name"]]
    with pytest.raises(HeadraceError, match='2 rows share their "twice" with another: 5'):
        load(["twice"], limit=1)
    with pytest.raises(HeadraceError, match='"gap" is null in 1 row'):
        load(["gap"], limit=1)
    found = load(["order_id"])
    assert (len(found["rows"]), found["total"], found["next_key"]) == (1000, 12_001, "12000")


def test_a_pair_is_suggested_where_no_column_will_do():
    put("t", shop=["a", "a", "b"], n=[1, 1, 1], day=[1, 2, 1])
    assert ask(editing.suggest_keys)["keys"] == [["shop", "day"]]


def test_a_slice_is_the_first_rows_by_key_that_pass_the_formula(monkeypatch):
    put("t", id=[5, 3, 9, 1], n=[1, 1, 1, 0])
    found = load(where="n = 1", limit=2)
    assert (found["rows"], found["matching"]) == ([["3", "1"], ["5", "1"]], 3)
    assert load(where="n = 2")["rows"] == []
    with pytest.raises(HeadraceError, match='unknown column "m"'):
        load(where="m = 1")
    monkeypatch.setattr(slices, "MOST_CELLS", 6)
    assert len(load()["rows"]) == 3


def test_minting_keeps_partitions_and_tracking_and_the_feed_tells_of_it():
    frame = hr.from_dict({"shop": ["a", "a", "b"], "n": [1, 1, 2]})
    frame.write_catalog("t", write_mode="append", partition_by=["shop"], track_changes=True)
    before = live().version
    minted = ask(editing.mint, editing.MintRequest)["version"]
    assert (minted, live().partition_by, live().tracked) == (before + 1, ("shop",), True)
    assert [row[0] for row in rows("t")] == [1, 2, 3]
    assert sorted(row[1:] for row in rows("t")) == [("a", 1), ("a", 1), ("b", 2)]
    feed = hr.read_catalog_table("t", changes_since=before).collect()
    assert sorted(feed["_change_type"]) == ["delete"] * 3 + ["insert"] * 3
    assert sorted(feed["n"]) == [1, 1, 1, 1, 2, 2]
    save(["record_id"], changed=[change("2", shop="c")])
    assert rows("t")[1][:2] == (2, "c")
    with pytest.raises(HeadraceError, match="only in case"):
        ask(editing.mint, editing.MintRequest, name="Record_ID")


def test_a_tracked_tables_feed_has_only_the_edited_rows():
    tracked("t", id=[1, 2, 3], n=[1, 2, 3])
    save(changed=[change("1", n="9")], deleted=[["2"]])
    assert [row[:3] for row in rows("t", changes_since=0)] == [
        (1, 9, "update_postimage"),
        (2, 2, "delete"),
    ]


def guesses(**columns):
    put("guesses", **columns)
    return {"table": entry("guesses").id, "column": "guess", "probability": "p"}


def test_the_least_confident_of_the_whole_table_come_first():
    put("t", id=[1, 2, 3, 4, 5], label=[None, None, None, "owl", None])
    source = guesses(id=[2, 3, 4, 5, 6], guess=["a", "b", "a", "b", "a"], p=[0.9, 0.7, 0.1, 0.5, 0])
    found = load(predictions=source, target="label", unlabelled=True, limit=2)
    assert [row[0] for row in found["rows"]] == ["5", "3"]
    assert found["suggestions"][0] == {"label": "b", "probability": 0.5}
    assert (found["classes"], found["matching"]) == (["owl", "a", "b"], 4)
    every = load(predictions=source, target="unsaved", unlabelled=True)
    assert ([row[0] for row in every["rows"]], every["suggestions"][-1]) == (list("45321"), None)
    unranked = load(predictions=source | {"probability": None})
    assert [row[0] for row in unranked["rows"]] == list("12345")


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"id": [1, 1]}, 'several predictions for one "id": 1'),
        ({"id": ["1", "2"]}, 'the key "id" is int here, but string in "guesses"'),
        ({"key": [1, 2]}, '"guesses" has no column "id"'),
        ({"id": [1, 2], "p": ["x", "y"]}, "not a number"),
    ],
)
def test_predictions_that_cannot_be_joined_are_refused(columns, reason):
    put("t", id=[1, 2])
    with pytest.raises(HeadraceError, match=reason):
        load(predictions=guesses(**{"guess": ["a", "b"], "p": [0.1, 0.2]} | columns))
