import datetime as dt
import uuid
from decimal import Decimal
from pathlib import Path

import fastavro
import pytest

import headrace as hr

PAIR = {"type": "record", "name": "pair", "fields": [{"name": "a", "type": ["long", "string"]}]}
CHAIN = {"type": "record", "name": "chain", "fields": [{"name": "next", "type": ["null", "chain"]}]}
WIDE = Decimal("-12345678901234567890123456789.123456789")
MOMENT = dt.datetime(1960, 1, 2, 3, 4, 5, 6000)


def logical(type, name, **more):
    return {"type": type, "logicalType": name, **more}


# A type, a value that is written, and what is read if that differs.
COLUMNS = {
    "enum": ({"type": "enum", "name": "e", "symbols": ["A", "B"]}, "B"),
    "map": ({"type": "map", "values": "long"}, {"a": 1}, [{"key": "a", "value": 1}]),
    "pair": (PAIR, {"a": 1}, {"a": "1"}),
    "pairs": ({"type": "array", "items": "pair"}, [{"a": 2}], [{"a": "2"}]),
    "chain": (CHAIN, {"next": {"next": None}}, {"next": '{"next": null}'}),
    "decimal": (logical("bytes", "decimal", precision=38, scale=9), WIDE),
    "huge": (logical("bytes", "decimal", precision=50, scale=9), WIDE, str(WIDE)),
    "uuid": (logical("string", "uuid"), uuid.UUID(int=5), str(uuid.UUID(int=5))),
    "date": (logical("int", "date"), MOMENT.date()),
    "time": (logical("int", "time-millis"), MOMENT.time()),
    "local": (logical("long", "local-timestamp-micros"), MOMENT),
    "utc": (logical("long", "timestamp-millis"), MOMENT.replace(tzinfo=dt.UTC)),
}


def write(types, rows, codec="null"):
    fields = [{"name": name, "type": type} for name, type in types.items()]
    with Path("a.avro").open("wb") as file:
        fastavro.writer(file, {"type": "record", "name": "x.row", "fields": fields}, rows, codec)


def test_every_type_is_read(engine):
    types = {name: ["null", type] for name, (type, *_) in COLUMNS.items()}
    write(types, [{name: column[1] for name, column in COLUMNS.items()}, dict.fromkeys(COLUMNS)])
    assert hr.read_file("a.avro").collect(engine).to_dicts() == [
        {name: column[-1] for name, column in COLUMNS.items()},
        dict.fromkeys(COLUMNS),
    ]


@pytest.mark.parametrize("codec", ["deflate", "snappy", "zstandard", "bzip2", "xz"])
def test_every_codec_is_read(codec):
    write({"n": "long"}, [{"n": n} for n in range(20_000)], codec)
    assert hr.read_file("a.avro").collect()["n"].to_list() == list(range(20_000))
