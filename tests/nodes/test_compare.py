from decimal import Decimal

import polars as pl
import pytest

import headrace as hr
from tests.tables import AWKWARD, INF, NAN, rows, table

OLD = table("id name n", (3, "c", 3), (1, "a", 1), (None, "x", None), (2, "b", 2), (0, "z", None))
NEW = table("id n name", (4, 4, "d"), (3, None, "C"), (None, 7, "x"), (1, 1, "a"), (0, None, "z"))


def test_differences_come_by_key_with_old_and_new_values(engine):
    found = OLD.compare(NEW, on="id").collect(engine)
    assert found.columns == [
        "id",
        "change",
        "changed_columns",
        "name_old",
        "name_new",
        "n_old",
        "n_new",
    ]
    assert found.rows() == [
        (2, "removed", None, "b", None, 2, None),
        (3, "changed", "name, n", "c", "C", 3, None),
        (4, "added", None, None, "d", None, 4),
        (None, "changed", "n", "x", "x", None, 7),
    ]


def test_changed_cells_can_be_listed(engine):
    assert rows(OLD.compare(NEW, on="id", detail="cells"), engine) == [
        (2, "removed", None, None, None),
        (3, "changed", "name", "c", "C"),
        (3, "changed", "n", "3", None),
        (4, "added", None, None, None),
        (None, "changed", "n", None, "7"),
    ]


def test_ports_have_the_rows_as_they_are(engine):
    frame = OLD.compare(NEW, on="id", ignore="n")
    assert {
        p: rows(frame.port(p), engine) for p in ("added", "removed", "changed", "unchanged")
    } == {
        "added": [(4, 4, "d")],
        "removed": [(2, "b", 2)],
        "changed": [(3, None, "C")],
        "unchanged": [(0, None, "z"), (1, 1, "a"), (None, 7, "x")],
    }


@pytest.mark.parametrize("type", AWKWARD)
def test_a_table_of_any_type_equals_itself(engine, type):
    both = hr.from_dict(dict.fromkeys("kv", AWKWARD[type]), types=dict.fromkeys("kv", type))
    frame = both.compare(both.limit(len(AWKWARD[type]) - 1), on="k")
    assert rows(frame, engine) == [(None, "removed", None, None, None)]


def test_numbers_of_different_types_are_compared_within_a_tolerance(engine):
    old = table("k v", (1, 10), (2, 10), (3, 10))
    new = table("k v", (1, "10.00"), (2, "10.01"), (3, "9.98"), v="decimal(9,2)")
    assert [row[0] for row in rows(old.compare(new, on="k"), engine)] == [2, 3]
    assert rows(old.compare(new, on="k", tolerance=0.01), engine) == [
        (3, "changed", "v", 10, Decimal("9.98"))
    ]


def test_names_that_clash_are_numbered(engine):
    old, new = (table("change v_old v ^.*$", ("k", 1, n, 0)) for n in (1, 2))
    found = old.compare(new, on=["change", "v_old", "^.*$"]).collect(engine)
    assert found.columns == [
        "change",
        "v_old",
        "^.*$",
        "change_2",
        "changed_columns",
        "v_old_2",
        "v_new",
    ]
    assert found.rows() == [("k", 1, 0, "changed", "v", 1, 2)]


def test_a_repeated_key_is_named(engine):
    with pytest.raises(
        hr.HeadraceError, match=r"new table should have each key once.*2 rows with n = null"
    ):
        OLD.limit(2).compare(NEW, on="n").collect(engine)


def test_columns_that_differ_are_pointed_out():
    def problem(new, **settings):
        return [
            (p.severity, p.message.partition("\n")[0])
            for p in OLD.compare(new, on="id", **settings).check()
        ]

    assert problem(NEW.drop("n")) == [
        ("warning", 'not compared, as only the old table has it: "n"')
    ]
    assert problem(NEW.drop("n"), ignore="n") == []
    assert problem(NEW.drop("n"), columns="n") == [
        ("error", 'in the new table: unknown column "n"')
    ]
    assert problem(NEW.cast({"n": "string"})) == [
        ("error", '"n" is int in the old table, but string in the new one')
    ]


def test_large_results_are_in_key_order(engine):
    keys = pl.int_range(300_000, eager=True).shuffle(1)
    for version in (0, 1):
        pl.DataFrame({"k": keys, "v": version}).write_parquet(f"{version}.parquet")
    found = hr.read_file("0.parquet").compare(hr.read_file("1.parquet"), on="k").collect(engine)
    assert found["k"].equals(keys.sort())


def test_floats_exactly_the_tolerance_apart_are_equal(engine):
    cents = range(-3000, 3000, 7)
    within = [(n / 100, (n + 1) / 100) for n in cents] + [(INF, INF), (NAN, NAN)]
    beyond = [(1.0, 1.0100001), (1.0, INF), (INF, -INF), (NAN, 1.0), (1e300, 1.1e300)]
    old, new = (table("v", *zip(side)).record_id() for side in zip(*within, *beyond, strict=True))
    changed = old.compare(new, on="record_id", tolerance=0.01).collect(engine)
    assert changed["record_id"].to_list() == [len(within) + n for n in range(1, 6)]
