import random

import polars as pl
import pytest

import headrace as hr
from tests.tables import AWKWARD, rows, table

ENDS = {"from_column": "a", "to_column": "b"}


def test_groups_are_numbered_by_their_first_rows_and_null_links_nothing(engine):
    links = [("z", "y"), ("b", "a"), (None, None), ("q", None), ("x", "w"), (None, "a"), ("w", "y")]
    groups = [1, 2, None, 3, 1, 2, 1]
    assert rows(table("a b", *links).graph_solver(**ENDS), engine) == [
        (*link, group) for link, group in zip(links, groups, strict=True)
    ]
    assert rows(table("a b", *links).limit(0).graph_solver(**ENDS), engine) == []
    assert rows(table("a b", (None, None)).graph_solver(**ENDS), engine) == [(None, None, None)]


@pytest.mark.parametrize("type", AWKWARD)
def test_items_can_be_of_any_type(type):
    values = AWKWARD[type][:-1]
    frame = hr.from_dict(dict.fromkeys("ab", values * 2), types=dict.fromkeys("ab", type))
    assert (
        frame.graph_solver(**ENDS).collect()["group"].to_list() == [*range(1, len(values) + 1)] * 2
    )


def test_a_column_is_replaced_only_if_it_is_named(engine):
    frame = table("a b group *", (1, 1.0, "mine", 0))
    assert frame.graph_solver(**ENDS).collect(engine).columns == ["a", "b", "group", "*", "group_2"]
    assert rows(frame.graph_solver(**ENDS, output_column="group"), engine) == [(1, 1.0, 1, 0)]


def test_random_graphs_agree_with_merging_sets():
    chance = random.Random(1)
    links = [(chance.randrange(600), chance.randrange(600)) for _ in range(350)]
    sets = {item: frozenset([item]) for link in links for item in link}
    for a, b in links:
        sets |= dict.fromkeys(sets[a] | sets[b], sets[a] | sets[b])
    numbers = {}
    expected = [numbers.setdefault(sets[a], len(numbers) + 1) for a, _ in links]
    assert table("a b", *links).graph_solver(**ENDS).collect()["group"].to_list() == expected


def test_long_shuffled_chains_keep_their_order(engine):
    a = pl.int_range(300_000, eager=True).shuffle(1)
    pl.DataFrame({"a": a, "b": a + 2}).write_parquet("a.parquet")
    found = hr.read_file("a.parquet").graph_solver(**ENDS).collect(engine)
    assert found["a"].equals(a)
    assert found["group"].equals((a + a[0]) % 2 + 1)


def test_ends_that_cannot_be_equal_are_refused():
    problem = table("a b", (1, "1")).graph_solver(**ENDS).check()[0]
    assert problem.message.startswith('cannot link "a", which is int, with "b", which is string')
