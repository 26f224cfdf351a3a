"""Joins. A limit after one makes its order observable."""

from decimal import Decimal

import pytest

import headrace as hr
from tests.tables import NAN, rows, table

LEFT = table("k v", (2, "l1"), (None, "l2"), (1, "l3"), (4, "l4"))
RIGHT = table("k v", (3, "r1"), (1, "r2"), (None, "r3"), (2, "r4"), (1, "r5"))
PAIRS = [(2, "l1", "r4"), (1, "l3", "r2"), (1, "l3", "r5")]
WITH_LEFT = [PAIRS[0], (None, "l2", None), *PAIRS[1:], (4, "l4", None)]
RIGHT_ALONE = [(3, None, "r1"), (None, None, "r3")]


def ordered(frame, engine):
    return rows(frame.limit(100), engine)


@pytest.mark.parametrize("condition", [None, "v < v_right"])
@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ("inner", PAIRS),
        ("left", WITH_LEFT),
        ("right", PAIRS + RIGHT_ALONE),
        ("full", WITH_LEFT + RIGHT_ALONE),
        ("semi", [(2, "l1"), (1, "l3")]),
        ("anti", [(None, "l2"), (4, "l4")]),
    ],
)
def test_each_kind_gives_left_rows_then_right_and_null_never_matches(
    how, expected, condition, engine
):
    joined = LEFT.join(RIGHT, how=how, on="k", condition=condition)
    assert ordered(joined, engine) == expected
    assert sorted(rows(joined, engine), key=str) == sorted(expected, key=str)
    assert ordered(joined.port("left_unmatched"), engine) == [(None, "l2"), (4, "l4")]
    assert ordered(joined.port("right_unmatched"), engine) == [(3, "r1"), (None, "r3")]


def test_a_right_name_that_is_taken_gets_a_suffix(engine):
    assert LEFT.join(RIGHT, on="k").collect(engine).columns == ["k", "v", "v_right"]
    apart = LEFT.join(RIGHT, left_on="k", right_on="k")
    assert apart.collect(engine).columns == ["k", "v", "k_right", "v_right"]
    twice = LEFT.join(RIGHT, on="k").join(RIGHT, on="k")
    assert twice.collect(engine).columns == ["k", "v", "v_right", "v_right_right"]


def test_a_cross_join_has_every_pair(engine):
    pairs = table("a", (2,), (1,)).join(table("b", ("y",), ("x",)), how="cross")
    assert ordered(pairs, engine) == [(2, "y"), (2, "x"), (1, "y"), (1, "x")]


def test_a_condition_alone_matches_ranges(engine):
    bands = table("low high", (0, 2), (2, 4), (9, None))
    joined = LEFT.select("k").join(bands, how="left", condition="k >= low and k < high")
    assert ordered(joined, engine) == [(2, 2, 4), (None,) * 3, (1, 0, 2), (4, None, None)]
    assert ordered(joined.port("right_unmatched"), engine) == [(9, None)]


def test_numbers_of_different_types_match_by_value(engine):
    floats = table("k", (2.0,), (1.5,), (NAN,), (-0.0,))
    assert ordered(LEFT.join(floats, on="k"), engine) == [(2, "l1")]
    assert ordered(LEFT.join(table("k", (Decimal("4.00"),)), on="k"), engine) == [(4, "l4")]
    assert floats.join(table("k", (NAN,), (0.0,)), on="k").collect(engine).height == 2


def test_text_against_number_keys_is_found_before_the_run():
    (problem,) = LEFT.join(RIGHT, left_on="k", right_on="v").check()
    assert 'cannot match "k", which is int, with "v", which is string' in problem.message


def test_validate_names_a_repeated_key_and_its_side(engine):
    assert ordered(LEFT.join(RIGHT, on="k", validate="1:m"), engine) == PAIRS
    for validate in ("m:1", "1:1"):
        with pytest.raises(hr.HeadraceError, match=r"right input .* 2 rows with k = 1"):
            LEFT.join(RIGHT, on="k", validate=validate).collect(engine)
    with pytest.raises(hr.HeadraceError, match=r"left input .* 2 rows with k = 1"):
        RIGHT.join(LEFT, on="k", validate="1:m").collect(engine)


SOLD = table("item day", ("a", 5), ("a", 1), ("b", 5), ("a", 3), ("a", None), (None, 5), ("a", 9))
PRICES = table(
    "item day price", ("a", 8, 80), ("a", 3, 30), ("a", 3, 31), (None, 1, 0), ("a", None, 1)
)


@pytest.mark.parametrize(
    ("settings", "prices"),
    [
        ({}, [31, None, None, 31, None, None, 80]),
        ({"exact": False}, [31, None, None, None, None, None, 80]),
        ({"direction": "forward"}, [80, 30, None, 30, None, None, None]),
        ({"direction": "forward", "exact": False}, [80, 30, None, 80, None, None, None]),
        ({"condition": "day - day_right < 2"}, [None, None, None, 31, None, None, 80]),
    ],
)
def test_an_as_of_join_takes_the_nearest_row_of_unsorted_inputs(settings, prices, engine):
    joined = SOLD.join(PRICES, how="asof", on="day", by="item", **settings)
    sold = rows(SOLD, engine)
    assert ordered(joined, engine) == [(*row, p) for row, p in zip(sold, prices, strict=True)]
    unmatched = [row for row, price in zip(sold, prices, strict=True) if price is None]
    assert ordered(joined.port("left_unmatched"), engine) == unmatched
    unused = [row for row in rows(PRICES, engine) if row[2] not in prices]
    assert ordered(joined.port("right_unmatched"), engine) == unused


def test_validate_takes_binary_keys(engine):
    keys = table("k", (b"\xff",), (b"a",))
    assert keys.join(keys, on="k", validate="1:1").collect(engine).height == 2
