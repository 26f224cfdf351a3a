"""Filters, sorts, unions, pivots and the other steps that choose or reshape rows."""

import datetime as dt
from decimal import Decimal

import pytest

import headrace as hr
from tests.tables import INF, NAN, rows, table

NUMBERS = table("id n", (1, 2), (2, None), (3, 5), (4, 2), (5, 9))


def ids(frame, engine):
    return frame.collect(engine)["id"].to_list()


@pytest.mark.parametrize(
    ("operator", "value", "kept"),
    [
        ("eq", "2", [1, 4]),
        ("ne", 2, [3, 5]),
        ("gt", 2.5, [3, 5]),
        ("ge", 5, [3, 5]),
        ("lt", 5, [1, 4]),
        ("le", 5, [1, 3, 4]),
        ("in", [9, "5"], [3, 5]),
        ("not_in", [9, 5], [1, 4]),
        ("between", [2, 5], [1, 3, 4]),
        ("is_null", None, [2]),
        ("is_not_null", None, [1, 3, 4, 5]),
    ],
)
def test_a_filter_keeps_what_is_true_and_rejects_every_other_row(operator, value, kept, engine):
    frame = NUMBERS.filter(column="n", operator=operator, value=value)
    assert ids(frame, engine) == kept
    assert ids(frame.port("rejected"), engine) == sorted({1, 2, 3, 4, 5} - set(kept))


@pytest.mark.parametrize(
    ("operator", "kept"), [("contains", [1, 2]), ("starts_with", [1]), ("ends_with", [2])]
)
def test_a_text_filter_is_literal(operator, kept, engine):
    texts = table("id t", (1, ".%a"), (2, "a.%"), (3, "abc"), (4, None))
    assert ids(texts.filter(column="t", operator=operator, value=".%"), engine) == kept


def test_a_filters_value_is_read_as_the_columns_type(engine):
    days = table("id day", (1, dt.date(2026, 1, 9)), (2, dt.date(2026, 1, 10)))
    assert ids(days.filter(column="day", operator="gt", value="2026-01-09"), engine) == [2]


def test_a_sort_is_stable_with_nulls_last_in_both_directions(engine):
    assert ids(NUMBERS.sort("n"), engine) == [1, 4, 3, 5, 2]
    assert ids(NUMBERS.sort("n", descending=True), engine) == [5, 3, 1, 4, 2]
    assert ids(NUMBERS.sort("n", "id", descending=[False, True]), engine) == [4, 1, 3, 5, 2]
    assert ids(NUMBERS.sort("id", descending=True).sort("n").limit(2), engine) == [4, 1]


def test_text_sorts_by_code_point_and_nan_above_every_number(engine):
    assert rows(table("t", *zip("éaZ😀\uffff")).sort("t"), engine) == [*zip("Zaé\uffff😀")]
    floats = table("id x", (1, NAN), (2, None), (3, INF), (4, -1.0))
    assert ids(floats.sort("x"), engine) == [4, 3, 1, 2]


@pytest.mark.parametrize(
    ("keep", "kept"), [("first", [1, 2, 3]), ("last", [3, 4, 5]), ("none", [3])]
)
def test_unique_counts_nulls_as_equal(keep, kept, engine):
    repeats = table("id k", (1, "a"), (2, None), (3, "A"), (4, "a"), (5, None))
    assert ids(repeats.unique("k", keep=keep), engine) == kept


def test_nulls_are_dropped_or_filled(engine):
    gaps = table("n x t", (1, None, "a"), (None, 0.5, None), (2, NAN, ""))
    assert rows(gaps.drop_nulls().select("n"), engine) == [(2,)]
    assert rows(gaps.drop_nulls("t").select("n"), engine) == [(1,), (2,)]
    assert rows(gaps.fill_null(value=0).limit(2), engine) == [(1, 0.0, "a"), (0, 0.5, None)]
    assert rows(gaps.fill_null({"t": 7}).select("t"), engine) == [("a",), ("7",), ("",)]


def test_column_names_are_any_text_and_case_counts(engine):
    names = ["a", "A", "*", "^a.*$", 'x"]y', "select", " é "]
    frame = hr.from_dict({name: [at, at] for at, name in enumerate(names)})
    result = frame.compute([{"name": "sum", "expr": '[A] + [*] + [^a.*$] + [x"]]y]'}])
    result = result.rename({"a": "A", "A": "a"}).unique().sort("*").group_by("A", "a", "*", "sum")
    assert result.collect(engine).to_dicts() == [{"A": 0, "a": 1, "*": 2, "sum": 10}]
    assert rows(frame.limit(1).unpivot(), engine) == [(name, at) for at, name in enumerate(names)]


def test_a_union_matches_by_name_fills_gaps_and_widens(engine):
    first, second = table("a b", (1, "x")), table("c a", (Decimal("1.5"), 2.5))
    assert rows(first.union(second, first), engine) == [
        (1.0, "x", None),
        (2.5, None, Decimal("1.5")),
        (1.0, "x", None),
    ]


def test_a_union_names_the_column_that_clashes():
    (problem,) = table("a", (1,)).union(table("a", ("x",))).check()
    assert 'column "a" is int' in problem.message
    (problem,) = table("a", (1,)).union(table("a", (1.5,)), strategy="strict").check()
    assert 'column "a" is int' in problem.message


SALES = table("shop month n", ("b", 10, 1), ("a", 9, 2), ("b", None, 3), ("b", 10, 4), (None, 9, 5))


def test_a_pivot_sorts_its_columns_and_leaves_empty_cells_null(engine):
    result = SALES.pivot("shop", on="month", values="n").sort("shop").collect(engine)
    assert result.columns == ["shop", "9", "10", "null"]
    assert result.rows() == [("a", 2, None, None), ("b", None, 5, 3), (None, 5, None, None)]
    counted = SALES.pivot(on="shop", values="n", func="count")
    assert counted.collect(engine).to_dicts() == [{"a": 1, "b": 3, "null": 1}]


def test_a_wide_pivot_puts_each_value_in_its_cell(engine):
    cells = [(n % 3, n, f"v{n}") for n in range(120)]
    wide = table("i on v", *cells).pivot("i", on="on", values="v", func="first").sort("i")
    assert rows(wide, engine) == [
        (i, *(f"v{n}" if n % 3 == i else None for n in range(120))) for i in range(3)
    ]


def test_a_pivot_refuses_more_than_10000_values(engine):
    many = hr.from_dict({"on": range(10_001)}).pivot(on="on", values="on")
    with pytest.raises(hr.HeadraceError, match='"on" has more than 10,000 values'):
        many.collect(engine)


def test_an_unpivot_keeps_nulls_in_order_of_row_then_column(engine):
    long = table("k b a", ("y", 1, None), ("x", 3, 0.5)).unpivot("k")
    assert rows(long, engine) == [("y", "b", 1), ("y", "a", None), ("x", "b", 3), ("x", "a", 0.5)]


def test_nested_values_pass_through_unchanged(engine):
    data = {"x": [[{"n": 1, "N": [2]}, None], None], "y": [None, {"a": {"b": "c"}}]}
    assert hr.from_dict(data).limit(2).collect(engine).to_dict(as_series=False) == data
