import json
import random
from collections import defaultdict

import pytest

import headrace as hr
from headrace.engines.execute import collect
from headrace.plan import json_text
from headrace.plan.relations import Values
from headrace.plan.rows import project
from headrace.plan.schema import Schema
from headrace.plan.types import STRING
from tests.tables import AWKWARD, rows, same, table

PEOPLE = [
    {"name": "Ann", "home": {"city": "Turku", "at": {"lat": 60.5}}, "tags": ["a", None]},
    None,
    {"name": None, "home": None, "tags": []},
]
ORDERS = [[{"sku": "x", "n": 1}, None, {"sku": "y", "n": 2}], [], None]


def texts(*values):
    return hr.from_dict({"j": list(values)})


def opened(frame, engine, **settings):
    return frame.unnest("j", **settings).collect(engine).to_dict(as_series=False)


@pytest.fixture(params=["typed", "json"])
def column(request):
    """The values as lists and structs, or as text that holds them."""
    spell = json.dumps if request.param == "json" else lambda value: value
    return lambda values: hr.from_dict(
        {"id": list(range(len(values))), "j": list(map(spell, values)), "z": [0] * len(values)}
    )


def test_fields_take_the_columns_place_at_every_level(column, engine):
    result = column(PEOPLE).unnest("j").collect(engine)
    assert result.columns == ["id", "j_name", "j_home_city", "j_home_at_lat", "j_tags", "z"]
    assert result.rows() == [
        (0, "Ann", "Turku", 60.5, ["a", None], 0),
        (1, None, None, None, None, 0),
        (2, None, None, None, [], 0),
    ]


def test_fields_and_levels_can_be_chosen(column, engine):
    result = opened(column(PEOPLE), engine, fields=["home", "name"], levels=1, with_prefix=False)
    assert list(result) == ["id", "home", "name", "z"]
    assert result["home"] == [PEOPLE[0]["home"], None, None]


def test_items_become_rows_and_a_row_without_any_stays(column, engine):
    result = opened(column(ORDERS), engine)
    assert (result["id"], result["j_n"]) == ([0, 0, 0, 1, 2], [1, None, 2, None, None])
    assert opened(column(ORDERS), engine, levels=1)["j"] == [*ORDERS[0], None, None]
    assert opened(column([[[1, 2], [], [3]], [None]]), engine)["j"] == [1, 2, None, 3, None]


def test_a_list_among_the_fields_is_opened_next(column, engine):
    frame = column([{"lines": lines} for lines in ORDERS]).unnest("j").unnest("j_lines")
    assert frame.collect(engine)["j_lines_sku"].to_list() == ["x", None, "y", None, None]


@pytest.mark.parametrize("odd", [[], ["A", ""]])
def test_any_key_is_a_name(odd, column, engine):
    keys = ["a", *odd, "*", "^a$", "a.b", "a/b", "~0", "0", "-", "$", "'\"\\", "é😀", "{0}"]
    values = [{key: at for at, key in enumerate(keys)}]
    result = opened(column(values).drop("id", "z"), engine)
    assert result == {f"j_{key}": [at] for at, key in enumerate(keys)}
    assert opened(column([{"in": values}]), engine)["j_in"] == [values]


@pytest.mark.parametrize("type", AWKWARD)
def test_items_keep_their_type(type, engine):
    frame = hr.from_dict({"x": AWKWARD[type]}, types={"x": type})
    frame.collect().select(frame.collect()["x"].implode()).write_parquet("lists.parquet")
    assert same(rows(hr.read_file("lists.parquet").unnest("x"), engine), rows(frame, engine))


@pytest.mark.parametrize(
    ("values", "results"),
    [
        (["1", "-9223372036854775808", "null"], [1, -(2**63), None]),
        (["1", "2.5", "1E3", "0.1", "1e-400"], [1.0, 2.5, 1000.0, 0.1, 0.0]),
        (["true", "false"], [True, False]),
        (["1.50", '"n/a"', "true", "1e3"], ["1.50", "n/a", "true", "1e3"]),
        (["true", '"maybe"'], ["true", "maybe"]),
        (["1", "true"], ["1", "true"]),
        (["1", "9223372036854775808"], ["1", "9223372036854775808"]),
        (["1.5", "1e999"], ["1.5", "1e999"]),
        (['"007"', r'"\u00e9\ud83d\ude00\n\"\/\u0000"', '""'], ["007", 'é😀\n"/\0', ""]),
        (["[1]", '["a", 2.0]'], [["1"], ["a", "2.0"]]),
        (["null", "null"], [None, None]),
    ],
)
def test_a_type_holds_every_value_of_the_column(values, results, engine):
    frame = texts(*(f'{{"v": {value}, "n": [7, 0.5], "b": true}}' for value in values))
    result = opened(frame, engine)
    assert same(result["j_v"], results)
    assert same([result["j_n"][0], result["j_b"][0]], [[7.0, 0.5], True])


def test_a_late_key_and_a_late_type_count(engine):
    frame = texts(*(f'{{"n": {n}}}' for n in range(5000)), '{"late": 1, "n": "none"}')
    assert rows(frame.unnest("j"), engine)[-2:] == [("4999", None), ("none", 1)]


def test_blank_text_is_empty_and_a_column_without_values_stays(engine):
    assert opened(texts(' {"a":\n1}\n', " ", "", None), engine) == {"j_a": [1, None, None, None]}
    assert opened(texts("", None), engine) == {"j": [None, None]}
    assert opened(texts("{}").limit(0), engine) == {"j": []}


INVALID = ['{"a": 1,}', "{'a': 1}", '{"a": NaN}', '{"a": 01}', '{"a": 1} 2', '{"a": "\n"}']
INVALID += ['{"a": 1, "a": 2}', r'{"a": "\ud800"}', "[" * 33 + "]" * 33, "[" * 100_000]


@pytest.mark.parametrize("text", INVALID, ids=lambda text: text[:20])
def test_bad_json_is_an_error_that_shows_it(text, engine):
    frame = texts('{"a": 1}', text, '{"a": 3}')
    with pytest.raises(hr.HeadraceError, match=r'(?s)column "j": cannot read .* as JSON') as error:
        opened(frame, engine)
    assert text[:60] in str(error.value)
    with pytest.warns(hr.HeadraceWarning, match="It is left empty"):
        assert opened(frame, engine, on_error="set_null") == {"j_a": [1, None, 3]}


def test_a_column_with_no_valid_text_can_be_left_empty(engine):
    with pytest.warns(hr.HeadraceWarning, match="cannot read hello as JSON"):
        assert opened(texts("hello", ""), engine, on_error="set_null") == {"j": [None, None]}


def test_text_that_was_filtered_out_is_never_parsed(engine):
    frame = table("kind j", ("json", '{"a": 1}'), ("plain", "{oops"), ("json", '{"a": [}'))
    frame = frame.filter("kind = 'json' and length(j) = 8 and not contains(j, '[')")
    assert rows(frame.unnest("j").filter("j_a = 1"), engine) == [("json", 1)]


def test_what_is_now_a_list_and_now_not_is_an_error_with_a_way_out(engine):
    frame = texts('{"a": [1], "b": 1}', '{"a": 2, "b": 2}')
    with pytest.raises(hr.HeadraceError, match=r"j\.a is a list in .*, but a single value in"):
        opened(frame, engine)
    assert opened(frame, engine, fields="b") == {"j_b": [1, 2]}


def test_what_gives_no_values_is_named(engine):
    frame = texts('{"a": 1, "b": {}}')
    with pytest.warns(hr.HeadraceWarning, match=r"j\.b is left out"):
        assert opened(frame, engine) == {"j_a": [1]}
    with pytest.warns(hr.HeadraceWarning, match='has the field "c"'):
        assert opened(frame, engine, fields="c") == {"j_c": [None]}


def test_the_deepest_json_is_read(engine):
    assert opened(texts('{"a":[' * 16 + "1" + "]}" * 16), engine, levels=1)["j_a"] == [
        json.loads("[" + '{"a":[' * 15 + "1" + "]}" * 15 + "]")
    ]


def test_duckdb_refuses_odd_keys_that_are_very_deep():
    frame = texts("[" * 11 + '{"a": 1, "A": 2}' + "]" * 11)
    assert opened(frame, "polars") == {"j_a": [1], "j_A": [2]}
    with pytest.raises(hr.HeadraceError, match="Use the polars engine"):
        opened(frame, "duckdb")


def test_too_many_keys_are_refused():
    with pytest.raises(hr.HeadraceError, match="more than 1,000 different keys"):
        texts(json.dumps(dict.fromkeys(range(1001)))).unnest("j").collect()


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (table("j", (1,)).unnest("j"), "has nothing to open"),
        (table("j", ({"name": 1},)).unnest("j", fields="nmae"), 'Did you mean "name"'),
        (table("j a", ({"a": 1}, 2)).unnest("j", with_prefix=False), 'named "a" already'),
        (table("j", ({"a_b": 1, "a": {"b": 2}},)).unnest("j"), 'named "j_a_b"\n  Open fewer'),
        (table("j", ([1],)).unnest("j", fields="a"), "has no fields"),
        (texts("{}").unnest("j").limit(1), "waiting for data"),
    ],
)
def test_what_a_check_can_tell(frame, message):
    [problem] = frame.check()
    assert message in problem.message


def verdict(text):
    shape = json_text.Shape("j")
    try:
        json_text.check(value := json_text.parsed(text))
        shape.add(value, "")
    except hr.HeadraceError:
        return None
    read = shape.read(Schema(j=STRING).column("j"), lambda _: None)
    return read.type if read else "nothing"


def test_texts_with_one_outline_are_equally_valid_and_have_one_type(engine):
    pieces = [*'[]{},:"\\#.-e0 1tn', '"a"', '"#"', "true", "null", "1.5", "9" * 19, r"\ud800", "\t"]
    dice = random.Random(4)
    given = [
        frame % "".join(dice.choices(pieces, k=dice.randint(1, 4)))
        for frame in ("%s", "[%s]", '{"a":%s}', '["%s"]', '{"%s":1}')
        for _ in range(4000)
    ]
    values = Values(Schema(j=STRING), {"j": given})
    outlines = collect(project(values, {"o": json_text.outline(values.schema.column("j"))}), engine)
    verdicts = defaultdict(dict)
    for text, outline in zip(given, outlines["o"], strict=True):
        verdicts[outline][verdict(text)] = text
    assert [found for found in verdicts.values() if len(found) > 1] == []
    assert len(verdicts) < len(set(given))


@pytest.mark.parametrize(
    "long", [2**53 + 1, -(2**53) - 1, 9_100_000_000_000_001, 10**16 + 1, 2**63 - 1, -(2**63)]
)
def test_a_long_whole_number_beside_a_float_keeps_its_digits(long, engine):
    def opened(*numbers):
        frame = hr.from_dict({"j": [f'{{"n":{n}}}' for n in numbers]}).unnest("j")
        return frame.collect(engine)["j_n"].to_list()

    assert opened(1, 2**53, long, 1.5) == ["1", str(2**53), str(long), "1.5"]
    assert same(opened(1, long), [1, long])
    assert same(opened(2**53, 1.5), [2.0**53, 1.5])
