import polars as pl
import pytest

from headrace.delta.committing import Outcome
from headrace.delta.writing import Conflict, edit
from headrace.errors import HeadraceError


def save(table, *upserts, deletes=None, version=0, keys=("id",)):
    frames = [pl.DataFrame(rows) for rows in upserts]
    return edit(
        table.location, version, keys, frames, pl.DataFrame(deletes), table.stamp, table.locks
    )


@pytest.fixture(autouse=True)
def _people(table):
    table.write("append", {"id": [1, 2, 3], "name": ["a", "b", "c"], "age": [10, 20, 20]})


def test_one_commit_sets_only_the_cells_that_were_touched(table):
    outcome = save(
        table,
        {"id": [1], "age": [None]},
        {"id": [2, 4], "name": ["B", "d"], "label": ["x", "y"]},
        {"id": [4], "age": [40.0]},
        deletes={"id": [3]},
    )
    assert outcome == Outcome(1, True, 1, 2, 1)
    assert table.rows() == [(1, "a", None, None), (2, "B", 20, "x"), (4, "d", 40, "y")]
    assert table.live.history(1)[0].operation == "edit"


def test_edits_that_change_nothing_commit_nothing(table):
    assert save(table) == save(table, {"id": [1], "name": ["a"]}) == Outcome(0, False)


def test_a_column_can_be_added_without_values(table):
    save(table, pl.DataFrame(schema={"id": int, "score": float}))
    assert table.live.dtypes["score"] == pl.Float64


def test_a_table_that_has_moved_on_is_a_conflict(table):
    table.write("delete", {"id": [3]})
    with pytest.raises(Conflict, match="from version 0 to 1"):
        save(table, deletes={"id": [1]})


@pytest.mark.parametrize(
    ("upserts", "settings", "message"),
    [
        ([{"id": [1], "name": ["ok"]}, {"id": [2], "age": [2.75]}], {}, "cannot hold 2.75"),
        ([{"age": [10], "name": ["x"]}], {"keys": ["age"]}, "repeated in the table: 20"),
        ([{"id": [1, 1], "age": [1, 2]}], {}, "repeated in these rows"),
        ([{"id": [None], "age": [1]}], {}, "is null"),
        ([{"age": [1]}], {}, 'unknown column "id"'),
        ([{"id": [1], "x": [1]}, {"id": [2], "X": [1]}], {}, "differ only in case"),
        ([{"id": [1], "x": [1]}, {"id": [2], "x": ["a"]}], {}, '"x"'),
        ([{"id": [1], "age": [1]}], {"deletes": {"id": [1]}}, "both changed and deleted: 1"),
    ],
)
def test_everything_is_checked_before_the_commit(table, upserts, settings, message):
    with pytest.raises(HeadraceError, match=message):
        save(table, *upserts, **settings)
    assert table.live.version == 0


def test_history_cannot_be_edited(other):
    other.write("scd2", {"id": [1]})
    with pytest.raises(HeadraceError, match="SCD2"):
        save(other, deletes={"id": [1]})
