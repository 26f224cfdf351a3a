import shutil
from pathlib import Path

import polars as pl
import pytest

import headrace as hr
from headrace.catalog import entries
from headrace.catalog.cursors import list_cursors, record_windows
from headrace.catalog.entries import define, list_entries
from headrace.catalog.overview import marks_of
from headrace.nodes.tables import Window
from headrace.runtime.catalog.access import own_workspace
from headrace.runtime.catalog.inspecting import measure
from headrace.workspace import local_owner
from tests.catalog.using import flow_of, put, rows, step, tracked


@pytest.fixture
def http(server, monkeypatch):
    """The shared server, whose catalog this process writes to as well."""
    monkeypatch.setenv("HEADRACE_HOME", str(server.home))
    yield server.http
    for table in hr.catalog_tables():
        table.drop()


def cards(http):
    return {card["short_name"]: card for card in http.get("/api/catalog").json()["tables"]}


def url(http, name):
    return f"/api/tables/{cards(http)[name]['id']}"


def publish(name, source):
    write = step("out", "write_catalog", "in", table=name, write_mode="virtual")
    flow_of(step("in", "read_catalog", table=source), write).run()


def follow(source):
    settings = {"changes_since": "last_run", "changes_consumer": "nightly"}
    hr.read_catalog_table(source, **settings).select(["id"]).write_catalog(
        "log", write_mode="append"
    )


def test_one_request_lists_every_kind_and_follows_each_change(http):
    put("Sales.eu.orders", id=[1, 2])
    publish("live", "Sales.eu.orders")
    pl.DataFrame({"rate": [1.5]}).write_parquet("rates.parquet")
    hr.register_table("rates", "rates.parquet")

    def facts():
        keys = ("kind", "rows", "version", "columns")
        return {name: [card[key] for key in keys] for name, card in cards(http).items()}

    assert facts() == {
        "live": ["flow", None, None, ["id"]],
        "rates": ["parquet", 1, None, ["rate"]],
        "Sales.eu.orders": ["delta", 2, 0, ["id"]],
    }
    put("Sales.eu.orders", id=[1, 2, 3], note=["a", "b", "c"])
    pl.DataFrame({"price": [1, 2]}).write_parquet("rates.parquet")
    assert facts() == {
        "live": ["flow", None, None, ["id", "note"]],
        "rates": ["parquet", 2, None, ["price"]],
        "Sales.eu.orders": ["delta", 3, 1, ["id", "note"]],
    }
    namespaces = http.get("/api/catalog").json()["namespaces"]
    assert [namespace["name"] for namespace in namespaces] == ["General.default", "Sales.eu"]


def test_tables_that_have_not_changed_are_listed_without_a_worker(client):
    put("orders", id=[1])
    workspace = own_workspace()
    tables = list_entries(workspace, local_owner())
    measure(workspace, tables, marks_of(tables))
    assert cards(client)["orders"]["rows"] == 1
    assert client.get("/api/workers").json() == []


def test_a_broken_table_has_an_error_and_can_be_dropped(http):
    for name in ("good", "torn", "source"):
        put(name, id=[1])
    publish("orphan", "source")
    pl.DataFrame({"id": [1]}).write_delta("away")
    hr.register_table("away", "away")
    assert not any(card["error"] for card in cards(http).values())
    Path(hr.catalog_table("torn").location, "_delta_log", f"{1:020}.json").write_text("{")
    shutil.rmtree("away")
    hr.catalog_table("source").drop()
    errors = {name: card["error"] for name, card in cards(http).items()}
    assert errors["good"] is None
    assert "cannot read the table" in errors["torn"]
    assert "is no longer at" in errors["away"]
    assert 'unknown table "source"' in errors["orphan"]
    torn = url(http, "torn")
    assert http.get(torn).json()["error"] == errors["torn"]
    assert http.delete(torn).status_code == 204
    assert http.get(torn).status_code == 404
    put("source", id=[1])
    assert cards(http)["orphan"]["error"] is None


def test_details_tell_types_partitions_scd2_and_producers(http):
    frame = hr.from_dict({"id": [1], "shop": ["a"]})
    frame.write_catalog("parted", write_mode="append", partition_by=["shop"], track_changes=True)
    put("dimension", "scd2", id=[1], shop=["a"])
    publish("live", "parted")
    parted, dimension, live = (
        http.get(url(http, n)).json() for n in ("parted", "dimension", "live")
    )
    assert parted["typed_columns"] == [
        {"name": "id", "dtype": "int"},
        {"name": "shop", "dtype": "string"},
    ]
    assert (parted["partition_by"], parted["tracked_since"], parted["scd2"]) == (["shop"], 0, None)
    assert (dimension["scd2"]["keys"], dimension["tracked_since"]) == (["id"], None)
    assert (live["producer"], live["location"]) == ("Nightly", None)
    assert "has no history" in http.get(f"{url(http, 'live')}/history").json()["detail"]


def test_a_query_table_has_its_query_and_its_columns(http):
    put("orders", id=[1])
    query = "select id as number from orders"
    define(own_workspace(), local_owner(), "numbers", "query", {"query": query})
    assert cards(http)["numbers"]["columns"] == ["number"]
    assert http.get(url(http, "numbers")).json()["query"] == query
    hr.catalog_table("orders").rename("sales")
    assert "orders" in cards(http)["numbers"]["error"]


def test_restore_and_optimize_are_in_the_history(http):
    put("orders", id=[1])
    put("orders", "append", id=[2])
    put("orders", id=[3])
    table = url(http, "orders")
    assert http.post(f"{table}/restore", json={"version": 1}).json()["version"] == 3
    assert http.post(f"{table}/optimize").json()["files_removed"] == 2
    assert rows("orders") == [(1,), (2,)]
    history = http.get(f"{table}/history", params={"limit": 2}).json()
    assert [commit["operation"] for commit in history] == ["optimize", "restore version 1"]
    assert all(commit["author"] for commit in history)
    refused = http.post(f"{table}/restore", json={"version": 9})
    assert (refused.status_code, "no version 9" in refused.text) == (422, True)


def test_a_cursor_shows_its_lag_and_is_reset_and_deleted(http):
    tracked("orders", id=[1])
    follow("orders")
    put("orders", "upsert", id=[2])
    put("orders", "upsert", id=[3])
    table = url(http, "orders")
    (cursor,) = http.get(table).json()["cursors"]
    assert (cursor["label"], cursor["lag"], cursor["is_named"]) == ("nightly", 2, True)
    for to, lag in [("now", 0), ("beginning", 2), ("snapshot", None)]:
        assert http.post(f"{table}/cursors/{cursor['id']}/reset", json={"to": to}).is_success
        assert http.get(table).json()["cursors"][0]["lag"] == lag
    assert http.delete(f"{table}/cursors/{cursor['id']}").status_code == 204
    assert http.delete(f"{table}/cursors/{cursor['id']}").status_code == 404


def test_a_cursor_shows_the_window_that_a_failed_run_left(http):
    tracked("orders", id=[1])
    follow("orders")
    put("orders", "upsert", id=[2])
    acting = own_workspace(), local_owner()
    (cursor,) = list_cursors(*acting, entries.get(*acting, "orders"))
    record_windows(own_workspace(), [(cursor, Window(0, 1))])
    put("orders", "upsert", id=[3])
    (shown,) = http.get(url(http, "orders")).json()["cursors"]
    assert (shown["pending"], shown["lag"], shown["problem"]) == (1, 2, None)


def test_a_vacuum_that_a_cursor_would_miss_is_refused_until_forced(http):
    tracked("orders", id=[1], n=[1])
    follow("orders")
    put("orders", "upsert", id=[1], n=[2])
    put("orders", "upsert", id=[1], n=[3])

    def vacuum(**body):
        return http.post(f"{url(http, 'orders')}/vacuum", json=body)

    assert vacuum().json() == {"files": 0, "bytes": 0, "at_risk": [], "done": True}
    plan = vacuum(retention_hours=0, dry_run=True).json()
    assert (plan["at_risk"], plan["done"]) == (["nightly"], False)
    refused = vacuum(retention_hours=0)
    assert (refused.status_code, refused.json()["at_risk"]) == (409, ["nightly"])
    assert rows("orders", version=0) == [(1, 1)]
    assert vacuum(retention_hours=0, force=True).json() == plan | {"done": True}
    (cursor,) = http.get(url(http, "orders")).json()["cursors"]
    assert cursor["problem"] == "the changes of version 2 can no longer be read"
    assert vacuum(retention_hours=-1).status_code == 422
    assert rows("orders") == [(1, 3)]


def test_a_registered_table_is_renamed_described_and_dropped_where_it_lies(http):
    pl.DataFrame({"id": [1]}).write_delta("theirs")
    put("taken", id=[1])
    new = {"name": "ours", "path": str(Path("theirs").absolute())}
    table = f"/api/tables/{http.post('/api/tables', json=new).json()['id']}"
    assert "already" in http.post("/api/tables", json=new).json()["detail"]
    for path in (".", "none", "long" * 500):
        assert "neither" in http.post("/api/tables", json={"name": "x", "path": path}).text
    assert http.patch(table, json={"name": "taken", "description": "No"}).status_code == 422
    moved = http.patch(table, json={"name": "archive.old", "description": "Früher"})
    assert moved.json()["full_name"] == "General.archive.old"
    assert cards(http)["General.archive.old"]["description"] == "Früher"
    http.delete(table)
    assert pl.read_delta("theirs").height == 1
