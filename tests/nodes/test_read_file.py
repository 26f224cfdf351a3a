import datetime as dt
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import headrace as hr
from tests.tables import AWKWARD, same


def test_matching_files_stack_by_name_in_order(engine):
    Path("sales/late").mkdir(parents=True)
    Path("sales/b.csv").write_text("code;n;new\nx;2,5;yes\n")
    Path("sales/a.csv").write_text("n,code\n1,7\n")
    Path("sales/late/c.csv").write_text("n,code\n3,8\n")
    rows = [(1.0, "7", None), (2.5, "x", "yes"), (3.0, "8", None)]
    assert same(hr.read_file("sales/*.csv").collect(engine).rows(), rows[:2])
    assert same(hr.read_file("sales/**/*.csv").collect(engine).rows(), rows)


@pytest.mark.parametrize("name", ["a [1].csv", "it's [1].parquet", "year=2026/a*.parquet"])
def test_name_is_taken_as_it_is(name, engine):
    hr.from_dict({"a": [1], "b": [2]}).write_file(name)
    assert hr.read_file(name).collect(engine).rows() == [(1, 2)]


@pytest.mark.parametrize("type", AWKWARD)
def test_parquet_keeps_every_value(type, engine):
    frame = hr.from_dict({"x": AWKWARD[type]}, types={"x": type}).write_file("a.parquet")
    assert_frame_equal(hr.read_file("a.parquet").collect(engine), frame.collect(), check_exact=True)


def test_parquet_types_become_ours(engine):
    pl.DataFrame(
        {
            "a": pl.Series([200], dtype=pl.UInt8),
            "A": pl.Series([0.5], dtype=pl.Float32),
            "kind": pl.Series(["x"], dtype=pl.Categorical),
            "at": pl.Series([1000], dtype=pl.Datetime("ns")),
            "price": [Decimal("1.10")],
            "items": [{"n": [1]}],
        }
    ).write_parquet("a.parquet")
    result = hr.read_file("a.parquet").collect(engine)
    assert result.dtypes[:4] == [pl.Int64, pl.Float64, pl.String, pl.Datetime("us")]
    assert result.rows() == [
        (200, 0.5, "x", dt.datetime(1970, 1, 1, 0, 0, 0, 1), Decimal("1.10"), {"n": [1]})
    ]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("order.csv", 'there is no file .*order.csv\n  Did you mean "orders.csv"'),
        ("*.tsv", "no file matches"),
        (".", "is a folder"),
        ("/dev/null", "is a pipe or a device"),
        ("orders.dat", "cannot tell the format of orders.dat"),
        ("orders.parquet", "is not a whole Parquet file"),
        ("s3://bucket/orders.csv", "only local files are supported"),
    ],
)
def test_path_that_cannot_be_read(path, message):
    for name in ("orders.csv", "orders.dat", "orders.parquet"):
        Path(name).write_text("a,b\n1,2\n")
    with pytest.raises(hr.HeadraceError, match=message):
        hr.read_file(path).collect()


def test_format_overrides_the_name():
    Path("orders.dat").write_text("a,b\n1,2\n")
    assert hr.read_file("orders.dat", format="csv").collect().rows() == [(1, 2)]
