import shutil

import polars as pl
import pytest
from typer.testing import CliRunner

import headrace as hr
from headrace.cli import tables
from tests.catalog.using import flow_of, put, rows, step, tracked


def table(*arguments):
    """What a command prints, as the words of each line. It runs here, which saves its imports."""
    done = CliRunner().invoke(tables.app, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return [line.split() for line in done.stdout.splitlines()]


def follow():
    read = step("new", "read_catalog", table="orders", changes_since="last_run")
    ids = step("ids", "select", "new", columns=["id"])
    flow_of(read, ids, step("out", "write_catalog", "ids", table="log", write_mode="append")).run()


def test_list_has_every_table_and_the_error_of_a_broken_one():
    assert table("list") == []
    put("orders", id=list(range(1200)))
    table("describe", "orders", "All of them")
    pl.DataFrame({"id": [1]}).write_delta("theirs")
    assert table("register", "old.away", "theirs") == [["Registered", "General.old.away."]]
    shutil.rmtree("theirs")
    _, _, orders, away = table("list")
    assert orders[:4] + orders[-3:] == ["orders", "delta", "1,200", "0", "All", "of", "them"]
    assert away[:3] == ["General.old.away", "delta", "error:"]
    with pytest.raises(hr.HeadraceError, match="is no longer at"):
        table("show", "old.away")


def test_show_has_facts_columns_and_uses():
    tracked("orders", id=[1])
    follow()
    shown = table("show", "ORDERS")
    assert ["changes", "tracked", "after", "version", "0"] in shown
    assert ["id", "int"] in shown
    assert shown[-1] == ["Nightly", "flow", "reads", "new"]


def test_history_has_a_restore_and_an_optimize():
    put("orders", id=[1])
    put("orders", "append", id=[2])
    put("orders", id=[3])
    assert table("restore", "orders", "1")[0][:2] == ["Version", "3"]
    assert table("optimize", "orders") == [["Joined", "2", "files", "into", "1."]]
    _, _, *commits = table("history", "orders", "--limit", "2")
    assert [(line[0], line[3]) for line in commits] == [("4", "optimize"), ("3", "restore")]
    assert rows("orders") == [(1,), (2,)]


def test_a_table_in_use_is_renamed_or_dropped_only_with_yes(headrace):
    tracked("orders", id=[1])
    follow()
    refused = headrace("table", "drop", "orders")
    assert (refused.returncode, "Nightly" in refused.stdout) == (1, True)
    assert "Add --yes to drop it anyway." in refused.stderr
    with pytest.raises(hr.HeadraceError, match="is in use"):
        table("rename", "orders", "sales")
    assert table("rename", "orders", "old.sales", "--yes")[-1][-1] == "General.old.sales."
    assert table("drop", "old.sales") == [["Dropped", "General.old.sales."]]
    assert "General.old.sales" not in [found.name for found in hr.catalog_tables()]


def test_a_cursor_guards_a_vacuum_and_is_reset_and_forgotten():
    tracked("orders", id=[1], n=[1])
    follow()
    put("orders", "upsert", id=[1], n=[2])
    assert table("cursors", "orders")[2][:4] == ["Nightly:", "new", "0", "1"]
    assert table("vacuum", "orders", "--hours", "0", "--dry-run")[0][:2] == ["Would", "remove"]
    with pytest.raises(hr.HeadraceError, match="have yet to read: Nightly: new"):
        table("vacuum", "orders", "--hours", "0")
    assert table("vacuum", "orders", "--hours", "0", "--force")[1][-3:] == ["needs", "a", "reset."]
    table("reset", "orders", "Nightly: new", "--to", "snapshot")
    follow()
    assert rows("log") == [(1,)]
    table("forget", "orders", "Nightly: new")
    assert table("cursors", "orders") == []
