"""Numbering rows, and counting them."""

from tests.tables import rows, table

SHOPS = table("shop", ("a",), (None,), ("a",), (None,), ("b",))


def test_numbers_come_first_and_follow_the_rows(engine):
    result = SHOPS.sort("shop").record_id().collect(engine)
    assert result.columns == ["record_id", "shop"]
    assert result.rows() == [(1, "a"), (2, "a"), (3, "b"), (4, None), (5, None)]


def test_each_group_starts_afresh(engine):
    result = SHOPS.record_id("Shop", start=-1, partition_by="shop").collect(engine)
    assert result["Shop"].to_list() == [-1, -1, 0, 0, -1]


def test_numbers_replace_no_column():
    [problem] = SHOPS.record_id("shop").check()
    assert problem.message.startswith('there is a column named "shop" already')


def test_the_count_is_one_row_even_of_none(engine):
    assert SHOPS.count_records().collect(engine).to_dicts() == [{"count": 5}]
    assert rows(SHOPS.limit(0).count_records("shop"), engine) == [(0,)]
