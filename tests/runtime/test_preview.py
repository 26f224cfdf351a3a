from headrace.flow.document import FlowFile
from headrace.runtime.preview import preview
from headrace.runtime.session import Session


def previewed(tmp_path, query, limit=100):
    node = {"id": "q", "type": "sql", "params": {"query": query}}
    return preview(Session(FlowFile.of({"nodes": [node]}, tmp_path)), "q", limit).as_json()


def test_values_reach_json_with_nothing_lost(tmp_path):
    cases = {
        "9007199254740992": ("int", 2**53),
        "9007199254740993": ("int", "9007199254740993"),
        "1.10": ("decimal(3,2)", "1.10"),
        "'nan'::double": ("float", "NaN"),
        "date '2026-01-31'": ("date", "2026-01-31"),
        "null::date": ("date", None),
        "date 'infinity'": ("date", "infinity"),
        "timestamp '-infinity'": ("datetime", "-infinity"),
        "timestamptz '2026-01-31 09:30:00.5'": ("datetime", "2026-01-31T09:30:00.500+00:00"),
        "interval 90 minute": ("duration", "PT1H30M"),
        "'ab'::blob": ("binary", "6162"),
        "[{'on': date '2026-01-31'}]": ("list", [{"on": "2026-01-31"}]),
    }
    shown = previewed(tmp_path, "select " + ", ".join(f'{sql} as "{sql}"' for sql in cases))
    [row] = shown["rows"]
    assert {c["name"]: (c["dtype"], row[c["name"]]) for c in shown["columns"]} == cases


def test_truncated_only_when_rows_were_left_out(tmp_path):
    shown = [previewed(tmp_path, "values (1), (2)", limit) for limit in (0, 1, 2)]
    assert [(s["row_count"], s["truncated"]) for s in shown] == [(0, True), (1, True), (2, False)]
