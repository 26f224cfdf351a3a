import datetime as dt
import random

import polars as pl
import pytest
from deltalake import DeltaTable, write_deltalake

from headrace.delta import writing
from headrace.delta.committing import Outcome
from headrace.delta.orders import Stamp, WriteOrder
from headrace.engines.frames import schema_of
from headrace.errors import HeadraceError
from headrace.formula.parameters import Parameters
from headrace.formula.parser import parse_formula

NAN = float("nan")


def overwrite(table, formula, rows, **settings):
    rows = pl.DataFrame(rows)
    where = parse_formula(formula, schema_of(rows.schema), Parameters(), pytest.fail)
    return table.write("overwrite", rows, where=where, **settings)


def warnings(table, rows, order):
    return writing.check(table.live, schema_of(pl.DataFrame(rows).schema), order)


def test_each_mode_makes_one_version_and_says_what_it_did(table):
    assert table.write("error", {"id": [1, 2], "v": ["a", "b"]}) == Outcome(0, True, 2)
    assert table.write("append", {"v": ["c"], "id": [3]}) == Outcome(1, True, 1)
    upsert = {"id": [2, 3, 4], "v": ["b", "C", "d"]}
    assert table.write("upsert", upsert) == Outcome(2, True, 1, 1)
    assert table.write("update", {"id": [1, 9], "v": ["A", "z"]}) == Outcome(3, True, 0, 1)
    assert table.write("delete", {"id": [2, 9], "other": [0, 0]}) == Outcome(4, True, 0, 0, 1)
    assert table.rows() == [(1, "A"), (3, "C"), (4, "d")]
    assert table.write("overwrite", {"new": [1.5]}) == Outcome(5, True, 1, 0, 3)
    assert pl.DataFrame(DeltaTable(table.location).scan()).to_dicts() == [{"new": 1.5}]
    assert table.rows(0) == [(1, "a"), (2, "b")]


def test_random_writes_agree_with_a_dictionary(table):
    chance, expected = random.Random(3), {}
    table.write(
        "error", pl.DataFrame(schema={"id": int, "part": int, "v": str}), partition_by=("part",)
    )
    for _ in range(15):
        mode = chance.choice(["upsert", "upsert", "update", "delete"])
        rows = {
            (id, chance.randrange(2)): chance.choice(["a", "", None])
            for id in chance.sample(range(6), 4)
        }
        before = dict(expected)
        for key, value in rows.items():
            if mode == "delete":
                expected.pop(key, None)
            elif mode == "upsert" or key in expected:
                expected[key] = value
        frame = pl.DataFrame([(*k, v) for k, v in rows.items()], table.live.dtypes, orient="row")
        assert table.write(mode, frame, merge_keys=("id", "part")).committed == (before != expected)
        assert {(id, part): v for id, part, v in table.rows()} == expected


@pytest.mark.parametrize("mode", ["upsert", "update"])
def test_a_merge_that_changes_nothing_commits_nothing(table, mode):
    rows = {"id": [1, 2], "x": [NAN, None], "list": [[NAN], None], "pair": [{"a": None}, {"a": 1}]}
    table.write("append", rows)
    assert table.write(mode, rows | {"x": [-NAN, None]}) == Outcome(0, False)
    assert not table.write("delete", {"id": [3]}).committed
    assert not table.write("append", pl.DataFrame(rows).clear()).committed


@pytest.mark.parametrize("mode", ["append", "upsert", "update"])
@pytest.mark.parametrize("value", ["new", dt.datetime(2026, 1, 2), [dt.datetime(2026, 1, 2)]])
def test_new_columns_are_added_and_absent_ones_left_alone(table, mode, value):
    table.write("append", {"id": [1, 2], "v": ["a", "b"]})
    table.write(mode, {"id": [3 if mode == "append" else 2], "extra": [value]})
    last = (3, None, value) if mode == "append" else (2, "b", value)
    assert (table.rows()[0], table.rows()[-1]) == ((1, "a", None), last)


@pytest.mark.parametrize("mode", ["append", "upsert"])
def test_columns_keep_their_order_until_an_overwrite_gives_another(table, mode):
    table.write("append", {"p": ["a"], "id": [1]}, partition_by=("p",))
    table.write(mode, {"new": [dt.datetime(2026, 1, 2)], "id": [1]})
    assert list(table.live.schema) == ["p", "id", "new"]
    for order in (["id", "new", "p"], ["new", "id", "p"], ["new", "id", "p"]):
        table.write("overwrite", table.frame().select(order))
        assert list(table.live.schema) == order


def test_appending_without_a_column_warns(table):
    table.write("append", {"id": [1], "v": ["a"]})
    [warning] = warnings(table, {"id": [2]}, WriteOrder("append"))
    assert '"v", which will be null' in warning


def test_a_key_that_the_table_has_twice_is_updated_twice(table):
    table.write("append", {"id": [1, 1], "v": ["a", "b"]})
    assert table.write("upsert", {"id": [1], "v": ["c"]}).updated == 2
    assert table.rows() == [(1, "c"), (1, "c")]


def test_float_keys_match_as_in_a_join(table):
    table.write("append", {"id": [-0.0, NAN, -NAN, 1.0], "v": [0, 0, 0, 0]})
    assert table.write("upsert", {"id": [0.0, NAN], "v": [1, 2]}) == Outcome(1, True, 0, 3)
    assert sorted(table.frame()["v"]) == [0, 1, 2, 2]


@pytest.mark.parametrize(
    ("mode", "rows", "settings", "message"),
    [
        ("error", {"id": [2]}, {}, "exists already"),
        ("upsert", {"id": [9, 8, 9], "v": [1, 2, 3]}, {}, '"id" is repeated in these rows: 9\n'),
        ("delete", {"id": [1, 1], "v": [1, 1]}, {"merge_keys": ("id", "v")}, r"rows: \(1, 1\)"),
        ("update", {"id": [1, None], "v": [1, 2]}, {}, '"id" is null in 1 row'),
        ("upsert", {"id": [1]}, {"merge_keys": ()}, "needs merge_keys"),
        ("upsert", {"ids": [1]}, {}, 'unknown column "id"'),
        ("upsert", {"k": [1]}, {"merge_keys": ("k",)}, 'no column "k" to merge on'),
        ("upsert", {"id": [[1]]}, {}, 'cannot merge on "id"'),
        ("update", {"id": [1]}, {}, "nothing to update"),
        ("append", {"id": [2], "V": [1]}, {}, '"v", "V" differ only in case'),
        ("overwrite", {"é": [2], "É": [1]}, {}, "differ only in case"),
        ("overwrite", {"s": [{"a": 1, "A": 2}]}, {}, "differ only in case"),
        ("overwrite", {"": [1]}, {}, "without a name"),
        ("overwrite", {}, {}, "at least one column"),
        ("append", {"id": [2], "v": [1]}, {"partition_by": ("v",)}, "partitioned by nothing"),
        ("overwrite", {"id": [2]}, {"partition_by": ("id",)}, "every column"),
        ("overwrite", {"id": [2], "v": [0.5]}, {"partition_by": ("v",)}, "which is a float"),
        ("overwrite", {"id": [2], "*": [1]}, {"partition_by": ("*",)}, "a column named"),
        ("overwrite", {"id": [2], "v": [""]}, {"partition_by": ("v",)}, "empty text"),
        ("overwrite", {"id": [2], "v": ["é" * 50]}, {"partition_by": ("v",)}, "too long"),
    ],
)
def test_a_refusal_changes_nothing(table, mode, rows, settings, message):
    table.write("append", {"id": [1], "v": [1]})
    files = set(table.path.rglob("*"))
    with pytest.raises(HeadraceError, match=message):
        table.write(mode, rows, **settings)
    assert set(table.path.rglob("*")) == files


@pytest.mark.parametrize("mode", ["update", "delete"])
def test_some_modes_need_a_table(table, mode):
    with pytest.raises(HeadraceError, match="no table"):
        table.write(mode, {"id": [1], "v": [1]})
    assert not table.path.exists()


@pytest.mark.parametrize("name", ["a b.C", 'x"y', "x`{y}'", "^a$", "*", "_action", "_old0_"])
def test_any_name_can_be_a_key_or_a_new_column(table, name):
    table.write("upsert", {name: [1, 2]}, merge_keys=(name,), track_changes=True)
    table.write("upsert", {name: [2, 3], f"{name}$": [5, 6]}, merge_keys=(name,))
    assert list(table.live.schema) == [name, f"{name}$"]
    assert table.rows() == [(1, None), (2, 5), (3, 6)]
    assert [row[:2] for row in table.feed(0).rows()] == [(2, 5), (3, 6)]


def test_partitions_hold_odd_values_and_outlast_an_overwrite(table):
    rows = {"p": ["a/b", "é %20=", "null", None], "id": [1, 2, 3, 4]}
    table.write("append", rows, partition_by=("p",))
    table.write("overwrite", rows)
    assert table.live.partition_by == ("p",)
    assert table.frame().sort("id").to_dict(as_series=False) == rows
    table.write("overwrite", {"id": [1]})
    assert table.live.partition_by == ()


def test_where_replaces_only_the_rows_that_pass(table):
    rows = {"day": [1, 2, 2, None], "v": ["a", "b", "c", "d"]}
    table.write("append", rows, partition_by=("day",), track_changes=True)
    untouched = list(table.path.glob("day=1/*"))
    assert overwrite(table, "day >= 2", {"day": [2, 3], "v": ["B", "e"]}) == Outcome(
        1, True, 2, 0, 2
    )
    assert table.rows() == [(1, "a"), (2, "B"), (3, "e"), (None, "d")]
    assert table.feed(0)["_change_type"].to_list() == ["delete", "delete", "insert", "insert"]
    assert set(untouched) < set(table.live.paths)


@pytest.mark.parametrize(
    ("formula", "values", "new", "kept"),
    [
        ("x is null or x = 1", [None, 1, 2, None], 1, [2]),
        ("x / 2 = 1.5", [2, 3], 3, [2]),
        ("x > 5 or x = 0", [NAN, -NAN, -0.0, 0.0, 1.0, None], 6.0, [1.0, None]),
        ("x is null or x > 5", [NAN, None, 0.0], 6.0, [0.0]),
        ("year(x) = 2020", [dt.datetime(2020, 1, 1, 0, 0, 0, 5)], dt.datetime(2020, 2, 2), []),
        ("x = 'it''s'", ["it's", "its"], "it's", ["its"]),
        ("x = 9", [1], 9, [1]),
    ],
)
def test_where_means_what_a_filter_means(table, formula, values, new, kept):
    table.write("append", {"x": values, "old": True})
    outcome = overwrite(table, formula, {"x": [new], "old": False})
    assert outcome.deleted == len(values) - len(kept)
    assert set(table.rows()) == {(new, False), *((value, True) for value in kept)}


@pytest.mark.parametrize(
    ("formula", "rows", "message"),
    [
        ("day = 2", {"day": [2, 7, None]}, 'does not hold for the rows with "day": 7, None'),
        ("day = 2", {"day": [2.0]}, "float here, but int in the table"),
        ("other = 2", {"other": [2]}, "which the table lacks"),
        ("1 = 1", {"day": [2]}, "reads no column"),
        ("v::int = 1", {"v": ["1"]}, 'where: .*"one"'),
    ],
)
def test_where_refusals(table, formula, rows, message):
    table.write("append", {"day": [1], "v": ["one"]})
    with pytest.raises(HeadraceError, match=message):
        overwrite(table, formula, rows)
    assert table.live.version == 0


@pytest.mark.parametrize("mode", ["append", "upsert", "scd2", "error"])
def test_a_transaction_is_applied_once(table, mode):
    first = Stamp("ada", transactions={"cursor": 0})
    assert table.write(mode, {"id": [1]}, first).committed
    assert table.write(mode, {"id": [2]}, first) == Outcome(0, False)
    assert table.live.rows == 1


def test_a_transaction_never_goes_back(table):
    table.write("upsert", {"id": [1]}, Stamp("ada", transactions={"a": 5}))
    table.write("upsert", {"id": [2]}, Stamp("ada", transactions={"a": 4, "b": 2}))
    assert [DeltaTable(table.location).transaction_version(name) for name in "ab"] == [5, 2]


@pytest.mark.parametrize("mode", ["append", "overwrite", "upsert", "scd2"])
@pytest.mark.parametrize("count", [0, 300_000])
def test_staged_rows_take_effect_only_on_a_clean_exit(table, mode, count):
    rows = pl.select(id=pl.int_range(count)).with_columns(v=pl.col("id").cast(str))
    rows = rows.head(count if mode != "scd2" else count // 100)
    done = []

    def run(last_step):
        order = WriteOrder(mode, ("id",))
        stage = writing.staged(
            table.location, schema_of(rows.schema), order, table.stamp, table.locks, done.append
        )
        with stage as write:
            write(rows.lazy()).collect()
            assert write.finish() == []
            assert table.live is None
            last_step()

    with pytest.raises(ZeroDivisionError):
        run(lambda: 1 / 0)
    run(lambda: None)
    assert done == [Outcome(0, True, len(rows))]
    assert table.frame().select("id", "v").sort("id").equals(rows)


@pytest.mark.parametrize(("mode", "ids"), [("append", [2.5]), ("upsert", [2, 2])])
def test_finishing_makes_the_refusals_that_need_rows(table, mode, ids):
    table.write("append", {"id": [1]})
    rows = pl.LazyFrame({"id": ids})
    schema, order = schema_of(rows.collect_schema()), WriteOrder(mode, ("id",))
    stage = writing.staged(table.location, schema, order, table.stamp, table.locks)
    write = stage.__enter__()
    write(rows).collect()
    with pytest.raises(HeadraceError, match='"id"') as refusal:
        write.finish()
    stage.__exit__(HeadraceError, refusal.value, None)


def test_another_tools_refusal_is_ours(table):
    write_deltalake(
        table.location, pl.DataFrame({"id": [1]}), configuration={"delta.appendOnly": "true"}
    )
    with pytest.raises(HeadraceError, match=r"cannot write the table at .*append-only"):
        table.write("delete", {"id": [1]})
