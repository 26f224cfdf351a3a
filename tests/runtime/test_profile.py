import datetime as dt
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest

from headrace.flow.document import FlowFile
from headrace.runtime.matches import insight
from headrace.runtime.profile import commonest, count, profile
from headrace.runtime.session import Session
from tests.drawing import document, node

NAN, INF = float("nan"), float("inf")


def opened(*nodes):
    return Session(FlowFile.of(document(*nodes), Path.cwd()))


def column(values, *more, dtype=None):
    pl.Series("*", values, dtype).to_frame().write_parquet("a.parquet")
    session = opened(node("in", "read_file", path="a.parquet"), *more)
    return session, session.table(more[-1]["id"] if more else "in")[0]


def profiled(values, dtype=None):
    return profile(*column(values, dtype=dtype), ["*"])[0]


def bins(values):
    return {bin.label: bin.count for bin in profiled(values).bins}


def test_statistics_skip_nulls():
    found = profiled([1, 1, None, 4])
    assert (found.filled, found.nulls, found.distinct) == (3, 1, 2)
    assert (found.min, found.max, found.mean, found.shape) == (1, 4, 2, "range")


def test_nan_is_above_every_number_and_in_no_bin():
    found = profiled([1.0, NAN, NAN, -INF])
    assert (found.min, found.max, found.mean, found.distinct) == ("-Infinity", "NaN", "NaN", 3)
    assert [bin.count for bin in found.bins] == [1]


@pytest.mark.parametrize(
    ("values", "badge"),
    [
        ([], "empty"),
        ([None], "all_null"),
        (["a", "a"], "constant"),
        (["a", "b"], "unique_key"),
        (["a", "b", None], None),
        (["a", "b", "b"], None),
    ],
)
def test_badges(values, badge):
    assert profiled(values, pl.String).badge == badge


def test_bins_have_readable_ends():
    assert bins([1, 3, 3]) == {"1": 1, "2": 0, "3": 2}
    assert list(bins(range(1, 121)).items())[:2] == [("1 – 10", 10), ("11 – 20", 10)]
    assert bins([0.05, 0.3, 0.95])["0.3 – 0.4"] == 1
    assert bins([dt.date(2026, 1, 1), dt.date(2026, 1, 24)])["2026-01-01 – 2026-01-02"] == 1
    assert list(bins(["b", "a", "c", "c"]).items()) == [("c", 2), ("a", 1), ("b", 1)]


@pytest.mark.parametrize(
    "values",
    [
        [-(2**63), 0, 2**63 - 1],
        [-1.7e308, 0.0, 1.7e308],
        [0.0, 5e-324, 1e-320],
        [1e15, 1e15 + 1, 1e15 + 2],
        [Decimal("0.10"), Decimal("2.50"), Decimal("99999.99")],
        [dt.date.min, dt.date(2026, 1, 1), dt.date.max],
        [dt.datetime(2026, 1, day, tzinfo=dt.UTC) for day in (1, 2, 30)],
        [dt.time(hour) for hour in (1, 2, 3)],
        [dt.timedelta(seconds=s) for s in (1, 2.5, 3)],
        [True, False, True],
    ],
)
def test_every_value_is_in_a_bin_and_a_filter_reads_its_label_back(values):
    found = profiled(values)
    assert (len(found.bins) <= 12, sum(bin.count for bin in found.bins)) == (True, 3)
    for value in commonest(*column(values), "*", ""):
        keep = node("f", "filter", "in", column="*", operator="eq", value=value.label)
        assert count(*column(values, keep)) == value.count


@pytest.mark.parametrize("values", [[[1], None], [{"a": 1}, None], [b"\xff", None]])
def test_what_has_no_order_has_counts_only(values):
    found = profiled(values)
    assert (found.filled, found.min, found.shape) == (1, None, "none")
    assert commonest(*column(values), "*", "") == []


def test_values_are_searched_as_plain_text_in_any_case():
    found = commonest(*column(["A.b", "axb", None, "ca.B", "ca.B"]), "*", "a.b")
    assert [(bin.label, bin.count) for bin in found] == [("ca.B", 2), ("A.b", 1)]


@pytest.mark.parametrize(
    ("how", "right", "rows", "multiplies"),
    [
        ("inner", [1, 2, 9], 2, False),
        ("full", [1, 2, 9], 4, False),
        ("inner", [1, 1, 2, 9], 3, True),
    ],
)
def test_a_join_says_what_is_unmatched_and_whether_it_multiplies(how, right, rows, multiplies):
    session = opened(
        node("l", "manual_input", rows=[{"k": k} for k in (1, 2, None)]),
        node("r", "manual_input", rows=[{"k": k} for k in right]),
        node("j", "join", "l", "r", how=how, on=["k"]),
    )
    match = insight(session, "j").match
    assert (match.left_rows, match.left_unmatched, match.right_unmatched) == (3, 1, 1)
    assert (match.rows, match.multiplies) == (rows, multiplies)


def test_keys_are_suggested_while_the_join_has_an_error():
    orders = [{"id": n, "qty": 1, "customer_id": n % 3 + 1, "note": "x"} for n in range(1, 7)]
    session = opened(
        node("orders", "manual_input", rows=orders),
        node("customers", "manual_input", rows=[{"id": n, "name": "y"} for n in (1, 2, 3)]),
        node("j", "join", "orders", "customers", on=["nope"]),
    )
    found = insight(session, "j")
    assert found.match is None
    assert [(key.left, key.right, key.share) for key in found.suggestions][:2] == [
        ("customer_id", "id", 1),
        ("id", "id", 0.5),
    ]
