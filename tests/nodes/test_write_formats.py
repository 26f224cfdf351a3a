"""Writing JSON, Arrow, Avro and gzip. Files are read back by other means than `read_file`."""

import datetime as dt
import gzip
import io
import json
import os
from decimal import Decimal
from pathlib import Path

import polars as pl
import pyarrow as pa
import pytest

import headrace as hr
from tests.tables import AWKWARD, INF, NAN, ROME, same, table

ONE, TWO = table("n s", (1, "a")), table("n s", (2, "b"))
READERS = {
    "a.json": pl.read_json,
    "a.ndjson": pl.read_ndjson,
    "a.arrow": pl.read_ipc,
    "a.arrows": pl.read_ipc_stream,
    "a.avro": pl.read_avro,
    "a.csv.gz": pl.read_csv,
    "a.json.gz": pl.read_json,
    "a.jsonl.GZ": pl.read_ndjson,
}
COPY = """
    nodes:
      - {id: in, type: read_file, params: {path: in.parquet}}
      - {id: out, type: write_file, inputs: in, params: {path: %s}}
"""


def read(name):
    data = Path(name).read_bytes()
    return READERS[name](io.BytesIO(gzip.decompress(data) if ".gz" in name.lower() else data))


@pytest.mark.parametrize("name", READERS)
def test_append_adds_rows_and_overwrite_replaces_them(name):
    for frame in (ONE.limit(0), ONE, ONE.limit(0), TWO):
        frame.write_file(name, write_mode="append")
    assert read(name).rows() == [(1, "a"), (2, "b")]
    TWO.write_file(name)
    assert (read(name).rows(), os.listdir()) == ([(2, "b")], [name])


@pytest.mark.full
@pytest.mark.parametrize("name", READERS)
def test_many_rows_keep_their_order(flow, name, engine):
    data = pl.select(n=pl.int_range(300_000)).with_columns(s=pl.format("row {}", "n"))
    data.write_parquet("in.parquet", row_group_size=40_000)
    for _ in range(2):
        flow(COPY % f"{name}, write_mode: append").run(engine=engine)
    assert read(name).equals(pl.concat([data, data]))


@pytest.mark.parametrize("name", ["a.arrow", "a.arrows", "a.avro"])
def test_typed_formats_keep_every_value(flow, name, engine):
    unfit = (
        ("time", "duration", "datetime(Europe/Rome)", "decimal(9,2)") if name == "a.avro" else ()
    )
    kinds = {f"c{at}": kind for at, kind in enumerate(AWKWARD) if kind not in unfit}
    data = hr.from_dict({n: (AWKWARD[k] * 4)[:12] for n, k in kinds.items()}, types=kinds).collect()
    data = data.with_columns(
        list=pl.concat_list("c0", 1), struct=pl.struct("c3", "c5"), raw=b"\xff"
    )
    data.write_parquet("in.parquet")
    flow(COPY % name).run(engine=engine)
    assert read(name).schema == data.schema
    assert same(read(name).rows(), data.rows())


def test_json_spelling(flow):
    at = dt.datetime(2026, 1, 31, 9, 30, 0, 5)
    values = {
        "^.*$": ('é"\\\n\0}', r'"é\"\\\n\u0000}"'),
        'a"b': (2**63 - 1, "9223372036854775807"),
        "price": (Decimal("12345678901234567890.120"), "12345678901234567890.120"),
        "x": (0.1 + 0.2, "0.30000000000000004"),
        "ok": (True, "true"),
        "day": (at.date(), '"2026-01-31"'),
        "at": (at, '"2026-01-31T09:30:00.000005"'),
        "zoned": (at.replace(microsecond=0, tzinfo=ROME), '"2026-01-31T09:30:00+01:00"'),
        "time": (at.time(), '"09:30:00.000005"'),
        "took": (dt.timedelta(seconds=-1.5), '"-PT1.5S"'),
        "raw": (b"\xff", '"ff"'),
        "odd": ([NAN, INF, -INF, None, 1e300], '["NaN","Infinity","-Infinity",null,1e+300]'),
        "deep": ([{"*": ["a", None], "e": []}, None], '[{"*":["a",null],"e":[]},null]'),
    }
    data = pl.DataFrame({name: [value, None] for name, (value, _) in values.items()})
    data.write_parquet("in.parquet")
    flow(COPY % "a.json").run(engine="polars")
    first = ",".join(f"{json.dumps(name)}:{text}" for name, (_, text) in values.items())
    second = json.dumps(dict.fromkeys(values), separators=(",", ":"))
    assert Path("a.json").read_text(encoding="utf-8") == f"[\n{{{first}}},\n{second}\n]\n"


def test_json_without_rows_is_an_empty_array():
    ONE.limit(0).write_file("a.json")
    assert json.loads(Path("a.json").read_bytes()) == []


def test_a_gzipped_file_takes_its_separator_from_the_name_inside():
    ONE.write_file("a.tsv.gz")
    assert gzip.decompress(Path("a.tsv.gz").read_bytes()) == b"n\ts\n1\ta\n"


def test_append_goes_on_from_an_arrow_file_of_narrower_types():
    narrow = pa.table({"n": pa.array([1], pa.int8()), "s": pa.array(["a"]).dictionary_encode()})
    with pa.ipc.new_file("a.arrow", narrow.schema) as file:
        file.write(narrow)
    TWO.write_file("a.arrow", write_mode="append")
    assert read("a.arrow").rows() == [(1, "a"), (2, "b")]


@pytest.mark.parametrize("name", ["a.arrow", "a.arrows", "a.avro", "a.csv.gz"])
def test_append_refuses_other_columns(name):
    ONE.write_file(name)
    with pytest.raises(hr.HeadraceError, match="its columns are different"):
        TWO.select("s", "n").write_file(name, write_mode="append")


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize("content", [b"n,s\n1,a\n", b'[{"n": 1},'])
def test_append_leaves_a_file_of_another_kind_alone(name, content):
    Path(name).write_bytes(content)
    with pytest.raises(hr.HeadraceError, match="cannot append to"):
        ONE.write_file(name, write_mode="append")
    assert (Path(name).read_bytes(), os.listdir()) == (content, [name])


@pytest.mark.parametrize(
    ("frame", "path", "settings", "message"),
    [
        (ONE, "a.parquet.gz", {}, "Parquet cannot be written as .gz"),
        (ONE, "a.xlsx.gz", {}, "Excel cannot be written as .gz"),
        (ONE, "a.csv.zip", {"format": "csv"}, "CSV cannot be written as .zip"),
        (ONE, "a.csv", {"write_mode": "update"}, "one tab of a workbook, and this is CSV"),
        (ONE, "a.json", {"sheet": "Sales"}, "only a workbook has sheets"),
        (ONE.rename({"n": "Unit price"}), "a.avro", {}, 'cannot hold the name "Unit price"'),
        (table("at", (dt.time(9),)), "a.avro", {}, '"at" cannot be written as Avro'),
        (table("p", (Decimal("327.68"),)), "a.avro", {}, "it holds a decimal"),
    ],
)
def test_what_cannot_be_written(frame, path, settings, message):
    with pytest.raises(hr.HeadraceError, match=message):
        frame.write_file(path, **settings)
    assert os.listdir() == []


@pytest.mark.parametrize("name", ["a.csv", "a.json.gz", "a.ndjson", "a.xlsx"])
def test_a_date_too_far_off_to_spell_is_refused_by_name(name):
    days = pl.Series([0, 2**31 - 1], dtype=pl.Int32).cast(pl.Date)
    columns = [days, pl.Series([0, 1 - 2**63]).cast(pl.Datetime("us"))]
    for column in columns + [days.to_frame("at").to_struct().implode()] * ("json" in name):
        column.to_frame("until").write_parquet("in.parquet")
        with pytest.raises(hr.HeadraceError, match='"write_file": the column "until" has a date'):
            hr.read_file("in.parquet").write_file(name)
    assert os.listdir() == ["in.parquet"]
