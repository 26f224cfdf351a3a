"""Gzip, Arrow and Avro, and the copies that are kept of files that cannot be scanned."""

import datetime as dt
import gzip
import os
from pathlib import Path

import polars as pl
import pytest

import headrace as hr
from headrace.formats import memory, unpacking

TABLE = pl.DataFrame({"n": [1, None], "day": [dt.date(2026, 1, 31)] * 2, "tags": [["a"], []]})
WRITERS = {"a.arrow": "ipc", "a.arrows": "ipc_stream", "b.arrow": "ipc_stream", "a.avro": "avro"}


@pytest.mark.parametrize("name", WRITERS)
def test_typed_file_keeps_its_values_and_a_cut_one_is_refused(name, engine):
    getattr(TABLE, f"write_{WRITERS[name]}")(name)
    assert hr.read_file(name).collect(engine).equals(TABLE)
    Path(name).write_bytes(Path(name).read_bytes()[:-30])
    with pytest.raises(hr.HeadraceError, match=f"cannot read {name} as"):
        hr.read_file(name).collect(engine)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.TSV.GZ", "a,b\tc\né\t2\n".encode("utf-16")),
        ("a.ndjson.gz", '{"a,b": "é", "c": 2}'.encode()),
    ],
    ids=["tsv", "ndjson"],
)
def test_gzipped_file_reads_like_the_one_inside(name, data, engine):
    Path(name).write_bytes(gzip.compress(data))
    assert hr.read_file(name).collect(engine).to_dicts() == [{"a,b": "é", "c": 2}]
    Path(name).write_bytes(gzip.compress(data)[:-4])
    with pytest.raises(hr.HeadraceError, match="is not a whole gzip file"):
        hr.read_file(name).collect(engine)


def copies():
    return list(Path(os.environ["HEADRACE_HOME"]).glob("cache/files/*/*/data"))


def test_file_that_expands_too_far_is_refused_and_leaves_no_copy(monkeypatch):
    monkeypatch.setattr(unpacking, "ALWAYS_ALLOWED", 2 * 10**6)
    Path("a.csv.gz").write_bytes(gzip.compress(b"0,0\n" * 10**6))
    with pytest.raises(hr.HeadraceError, match="more than 2 MB and more than 100 times its size"):
        hr.read_file("a.csv.gz").collect()
    assert copies() == []


def test_old_copies_make_way_and_are_made_again(monkeypatch):
    monkeypatch.setattr(memory, "_TIDIED_EVERY_SECONDS", -1)
    for name in "ab":
        Path(f"{name}.csv.gz").write_bytes(gzip.compress(b"n\n1\n"))
    hr.read_file("a.csv.gz").collect()
    [old] = copies()
    os.utime(old.parent, (0, 0))
    hr.read_file("b.csv.gz").collect()
    assert len(copies()) == 1
    assert not old.exists()
    assert hr.read_file("a.csv.gz").collect().rows() == [(1,)]


def test_files_are_read_where_the_home_cannot_be_written(monkeypatch):
    Path("a.csv").write_text("n\né\n", encoding="utf-16")
    monkeypatch.setenv("HEADRACE_HOME", str(Path("a.csv/home").absolute()))
    assert hr.read_file("a.csv").collect().rows() == [("é",)]
