"""Reading an SCD2 table."""

import datetime as dt
from pathlib import Path

import pytest

import headrace as hr
from headrace.flow.document import FlowFile
from headrace.runtime.describe import describe
from headrace.runtime.session import Session
from tests.catalog.using import step


@pytest.fixture(autouse=True)
def prices():
    for price, day in ((5, 1), (6, 10)):
        frame = hr.from_dict({"id": [1], "price": [price], "day": [dt.date(2026, 1, day)]})
        frame.write_catalog(
            "prices",
            write_mode="scd2",
            merge_keys="id",
            effective_date="day",
            scd2_valid_to_column="until",
        )


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [5, 6]),
        ({"scd2_view": "active"}, [6]),
        ({"scd2_view": "active_at", "scd2_as_of": "2026-01-09 23:59"}, [5]),
        ({"scd2_view": "active_at", "scd2_as_of": dt.date(2026, 1, 10)}, [6]),
        ({"scd2_view": "active_at", "scd2_as_of": "2025-12-31"}, []),
        ({"scd2_view": "active", "version": 0}, [5]),
    ],
)
def test_views(settings, expected, engine):
    assert sorted(hr.read_catalog_table("prices", **settings).collect(engine)["price"]) == expected


def problems(between, **settings):
    nodes = [
        step("prices", "read_catalog", table="prices", **settings),
        step("between", between[0], "prices", **between[1]),
        step("sales", "manual_input", rows=[{"id": 1}]),
        step("priced", "join", "sales", "between", on="id"),
    ]
    return describe(Session(FlowFile.of({"nodes": nodes}, Path.cwd()))).nodes["prices"].problems


def test_whole_history_that_reaches_a_join_is_warned_of_with_a_fix():
    passing = "select", {"columns": ["id", "price"]}
    [problem] = problems(passing)
    assert (problem.severity, problem.fix.params["scd2_view"]) == ("warning", "active")
    assert problems(passing, scd2_view="active") == problems(passing, scd2_view="all") == []


@pytest.mark.parametrize(
    "between", [("filter", {"expr": "until is null"}), ("unique", {"subset": "id"})]
)
def test_history_that_is_dealt_with_first_is_not(between):
    assert problems(between) == []
