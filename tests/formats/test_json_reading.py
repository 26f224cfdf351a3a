import datetime as dt
import math
from pathlib import Path

import pytest

import headrace as hr
from tests.formats.settling import settled
from tests.tables import INF, same


@pytest.fixture(params=["lines", "list", "documents in a row", "utf-16 lines"])
def save(request):
    def write(*records):
        name = "a.jsonl" if "lines" in request.param else "a.json"
        text = f"[{','.join(records)}]" if request.param == "list" else "\r\n\r\n".join(records)
        Path(name).write_text(text, "utf-16" if "16" in request.param else "utf-8", newline="")
        return name

    return write


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1", "2.5", "null"], [1.0, 2.5, None]),
        (["1", '"x"'], ["1", "x"]),
        (["1", "true"], ["1", "true"]),
        (['"007"', '"2026-01-31"', '"é\\n"'], ["007", "2026-01-31", "é\n"]),
        ([str(2**63 - 1), str(-(2**63))], [2**63 - 1, -(2**63)]),
        ([str(2**63)], [str(2**63)]),
        ([str(2**53 + 1), "0.5"], [str(2**53 + 1), "0.5"]),
        (["NaN", "-Infinity"], [math.nan, -INF]),
        (["{}", "null"], ["{}", None]),
        (['{"a": 1}', '{"b": [0.5]}'], [{"a": 1, "b": None}, {"a": None, "b": [0.5]}]),
        (["[]", '[1, "x"]'], [[], ["1", "x"]]),
    ],
)
def test_no_value_is_lost_to_its_type(save, values, expected):
    name = save(*(f'{{"x": {value}}}' for value in values))
    assert same(settled(name)["x"].to_list(), expected)


def test_late_keys_and_odd_names_are_columns(save, engine):
    name = save(*['{"a": 1}'] * 300, '{"A": 2, "*": 3, "^a$": 4}')
    assert hr.read_file(name).collect(engine).to_dicts()[-1] == {
        "a": None,
        "A": 2,
        "*": 3,
        "^a$": 4,
    }


def test_objects_among_numbers_become_json_text_with_a_warning(save):
    name = save('{"x": 1}', '{"x": {"é": [2]}}')
    assert settled(name, "Keep as text")["x"].to_list() == ["1", '{"é": [2]}']


def test_types_can_be_turned_off_or_given(save):
    name = save('{"a": 1, "b": [true], "c": "2026-01-31"}')
    table = settled(name, infer_types=False, types={"c": "date"})
    assert table.rows() == [("1", "[true]", dt.date(2026, 1, 31))]


def test_rows_inside_an_envelope():
    Path("a.json").write_text('{"page": 1, "data": {"v1.0": [{"n": 1}, {"n": 2}]}}')
    assert settled("a.json", "Rows of data.v1.0").rows() == [(1,), (2,)]
    assert settled("a.json", "One row").columns == ["page", "data"]
    Path("a.json").write_text('{"x": [{"n": 1}], "y": [{"n": 2}]}')
    assert settled("a.json", "Rows of y").rows() == [(2,)]
    with pytest.raises(hr.HeadraceError, match=r'nothing at "z"\n.*keys there: x, y'):
        settled("a.json", record_path="z")


def test_a_line_that_is_a_list_of_objects_gives_a_row_for_each():
    Path("a.jsonl").write_text('[{"n": 1}, {"n": 2}]\n')
    assert settled("a.jsonl").rows() == [(1,), (2,)]


def test_list_of_plain_values_is_one_column():
    Path("a.json").write_text("[1, 2]")
    assert settled("a.json").to_dict(as_series=False) == {"value": [1, 2]}


def test_broken_line_is_an_error_or_is_rejected():
    Path("a.ndjson").write_text('{"n": 1}\n\n{"n": \n{"n": 3}\n')
    with pytest.raises(hr.HeadraceError, match=r"a\.ndjson, line 3: not valid JSON"):
        settled("a.ndjson")
    frame = hr.read_file("a.ndjson", on_error="reject")
    with pytest.warns(hr.HeadraceWarning, match="1 row was sent"):
        rows, rejected = frame.collect(), frame.port("rejected").collect()
    assert (rows.rows(), rejected["line", "text"].rows()) == ([(1,), (3,)], [(3, '{"n": ')])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[\n{"a": 1},\n]', "line [23]: not valid JSON"),
        ('{"a": 1, "a": 2}', 'has the key "a" twice'),
        ("[]", "holds no records"),
    ],
)
def test_document_that_cannot_be_read(text, message):
    Path("a.json").write_text(text)
    with pytest.raises(hr.HeadraceError, match=message):
        settled("a.json")


@pytest.mark.parametrize("depth", [40, 100_000])
def test_deep_nesting_is_refused(save, depth):
    with pytest.raises(hr.HeadraceError, match="is nested"):
        settled(save('{"a": ' + "[" * depth + "]" * depth + "}"))


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ('{"links": [{"rel": "next"}], "data": [{"a": 1}, {"a": null}]}', ["Rows of data"]),
        ('[{"page": 1}, [{"a": 1}, {"a": null}]]', ["Rows of 1"]),
        ('[["a"], [1], []]', []),
        ('[{"a": 1}, null]', []),
    ],
)
def test_rows_as_apis_give_them(text, labels):
    Path("a.json").write_text(text)
    assert settled("a.json", *labels).to_dict(as_series=False) == {"a": [1, None]}


def test_an_empty_last_page_adds_no_row():
    Path("1.json").write_text('{"data": [{"a": 1}]}')
    Path("2.json").write_text('{"data": []}')
    with pytest.warns(hr.HeadraceWarning, match="empty, and were left out: .?2.json"):
        assert hr.read_file("*.json").collect().to_dicts() == [{"a": 1}]


def test_nested_keys_may_have_any_name(engine):
    Path("a.json").write_text('[{"s": {"*": 1, "^a$": [{"*": 2, "": 3}]}}]')
    assert hr.read_file("a.json").collect(engine).item() == {"*": 1, "^a$": [{"*": 2, "": 3}]}
