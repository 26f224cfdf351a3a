import datetime as dt
import os
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest

import headrace as hr
from tests.tables import table

ONE, TWO = table("n s", (1, "a")), table("n s", (2, "b"))
BOTH_FORMATS = pytest.mark.parametrize("name", ["a.csv", "a.parquet"])


def rows(name):
    return hr.read_file(name).collect().rows()


def test_csv_spelling():
    at = dt.datetime(2026, 1, 31, 9, 30)
    table(
        "text x price ok day at",
        ('a,"b"\nc', 1.0, Decimal("1.10"), True, at.date(), at),
        ("", None, None, None, None, None),
    ).write_file("a.csv")
    assert Path("a.csv").read_bytes() == (
        b'text,x,price,ok,day,at\n"a,""b""\nc",1.0,1.10,true,2026-01-31,2026-01-31 09:30:00\n'
        b'"",,,,,\n'
    )


@pytest.mark.parametrize(
    ("frame", "name", "settings", "expected"),
    [
        (ONE, "a.tsv", {}, "n\ts\n1\ta\n"),
        (ONE, "a.dat", {"format": "csv", "separator": ";"}, "n;s\n1;a\n"),
        (ONE.limit(0), "a.csv", {}, "n,s\n"),
        (
            table("n =s", (-1, "=1+1")),
            "a.csv",
            {"for_spreadsheet": True},
            "\ufeffn,'=s\n-1,'=1+1\n",
        ),
    ],
)
def test_csv_settings(frame, name, settings, expected):
    frame.write_file(name, **settings)
    assert Path(name).read_text(encoding="utf-8") == expected


def test_nulls_in_a_lone_column_are_still_rows():
    table("n", (None,), (1,), (None,)).write_file("a.csv")
    assert rows("a.csv") == [(None,), (1,), (None,)]


@BOTH_FORMATS
def test_overwrite_and_append(name):
    ONE.write_file(name, write_mode="append")
    TWO.write_file(name, write_mode="append")
    assert rows(name) == [(1, "a"), (2, "b")]
    TWO.write_file(name)
    assert (rows(name), os.listdir()) == ([(2, "b")], [name])


@BOTH_FORMATS
@pytest.mark.parametrize("mode", ["create", "error"])
def test_create_refuses_a_file_that_exists(name, mode):
    ONE.write_file(name, write_mode=mode)
    with pytest.raises(hr.HeadraceError, match="exists already"):
        TWO.write_file(name, write_mode=mode)
    assert (rows(name), os.listdir()) == ([(1, "a")], [name])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"", b"n,s\n2,b\n"),
        (b"n,s\n1,a", b"n,s\n1,a\n2,b\n"),
        (b"\xef\xbb\xbfn,s\r\n1,a\r\n", b"\xef\xbb\xbfn,s\r\n1,a\r\n2,b\r\n"),
    ],
)
def test_append_goes_on_as_the_file_began(before, after):
    Path("a.csv").write_bytes(before)
    TWO.write_file("a.csv", write_mode="append")
    assert Path("a.csv").read_bytes() == after


@BOTH_FORMATS
def test_append_refuses_other_columns(name):
    ONE.write_file(name)
    with pytest.raises(hr.HeadraceError, match="its columns are different\n  The file has: n"):
        TWO.select("s", "n").write_file(name, write_mode="append")


@BOTH_FORMATS
def test_large_file_can_be_appended_to_itself(flow, name, engine):
    data = pl.select(n=pl.int_range(300_000), m=1)
    (data.write_csv if name.endswith("csv") else data.write_parquet)(name)
    flow(f"""
        nodes:
          - {{id: in, type: read_file, params: {{path: {name}}}}}
          - {{id: out, type: write_file, inputs: in, params: {{path: {name}, write_mode: append}}}}
    """).run(engine=engine)
    assert hr.read_file(name).collect()["n"].to_list() == [*range(300_000)] * 2


def test_appends_at_the_same_time_lose_nothing():
    def append(n):
        table("n s", (n, "a")).write_file("a.csv", write_mode="append")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append, range(8)))
    assert sorted(rows("a.csv")) == [(n, "a") for n in range(8)]


@pytest.mark.parametrize(
    ("frame", "path", "message"),
    [
        (table("tags", (["a"],)), "a.csv", 'CSV cannot hold the column "tags"'),
        (ONE, "folder.csv", "it is a folder"),
        (ONE, "file/a.csv", "is a file, not a folder"),
        (ONE, "s3://bucket/a.csv", "only local files"),
    ],
)
def test_what_cannot_be_written(frame, path, message):
    Path("folder.csv").mkdir()
    Path("file").touch()
    with pytest.raises(hr.HeadraceError, match=message):
        frame.write_file(path)
    assert sorted(os.listdir()) == ["file", "folder.csv"]
