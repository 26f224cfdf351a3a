"""A file, through a browser's JSON, and back into the file."""

import json
import random
from difflib import ndiff
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

import headrace as hr
from headrace.flow.matching import key_order, same
from headrace.flow.plain import edited, for_browser
from headrace.flow.saving import SavedFile
from headrace.flow.splicing import spliced
from headrace.flow.text import FlowText

FLOW = """\
# Prices, kept by the sales team.
format: 1
name:   'Prices'    # odd spacing
parameters:
- {name: rate, type: string, default: 0.10}

nodes:
# Typed in.
- id: prices
  type: manual_input
  params:
      rows:
        - {code: 007, 2026: 1, 2025: 2, price: 0.10, day: 2026-01-31, big: 9007199254740993}
        - {code: 008, 2026: 3, 2025: 4, price: 1.0, day: 2026-02-01, big: 1}  # the last
        - {ratio: .nan, long: 0.123456789012345678901234567890, at: 2026-01-31T10:00:00}

# Only the cheap ones.
- id: cheap
  type: filter
  inputs: prices
  params:
    expr: 'price < 1'   # in euros
    # column: price

- id: total
  type: sql
  inputs: [ cheap ]
  params:
    query: |
      SELECT count(*) AS n  -- # not a comment
      FROM input

layout: {prices: [0, 0], cheap: [260.50, 0]}
# The end.
"""


def through_javascript(document):
    """Every number is a double, 1.0 is 1, and keys that are whole numbers come first."""

    def number(text):
        return int(float(text)) if float(text).is_integer() else float(text)

    return json.loads(
        json.dumps(document, allow_nan=False),
        parse_int=number,
        parse_float=number,
        object_hook=lambda pairs: {key: pairs[key] for key in key_order(pairs)},
    )


def saved(text, edit, name="flow.yaml", encoding="utf-8"):
    file = SavedFile.read(Path(name), text.encode(encoding))
    document = through_javascript(for_browser(file.data))
    edit(document)
    return file.holding(edited(file.data, for_browser(document))).text.content.decode(encoding)


def changed(text, edit):
    lines = ndiff(text.splitlines(), saved(text, edit).splitlines())
    return sorted((line for line in lines if line[0] in "+-"), key=lambda line: line[0] == "+")


def params(document, at):
    return document["nodes"][at]["params"]


def test_an_untouched_flow_is_the_same_text():
    assert saved(FLOW, lambda document: None) == FLOW


def test_the_browser_form_gives_the_same_rows_as_the_file(flow):
    text = (
        FLOW.replace("2026: ", "a: ")
        .replace("2025: ", "b: ")
        .replace(
            "\nlayout",
            "- {id: filled, type: fill_null, inputs: prices, params: {value: 0.50}}\nlayout",
        )
    )
    exact = flow(text).collect("filled")
    view = through_javascript(for_browser(SavedFile.read(Path("flow.yaml")).data))
    Path("view.json").write_text(json.dumps(view))
    assert_frame_equal(hr.load_flow("view.json").collect("filled"), exact)
    assert view["nodes"][1]["inputs"] == ["prices"]


def test_a_changed_value_keeps_its_quotes_and_its_comment():
    assert changed(FLOW, lambda document: params(document, 1).update(expr="code = '007'")) == [
        "-     expr: 'price < 1'   # in euros",
        "+     expr: 'code = ''007'''   # in euros",
    ]


def test_editing_one_cell_leaves_the_others_as_typed_and_declares_their_types_and_order():
    def edit(document):
        rows = params(document, 0)["rows"]
        rows[0]["2025"] = 7
        rows.insert(0, {"day": "2026-03-01"})

    assert changed(FLOW, edit) == [
        "-         - {code: 007, 2026: 1, 2025: 2, price: 0.10, day: 2026-01-31, big: 9007199254740993}",  # noqa: E501
        '+         - {day: "2026-03-01"}',
        "+         - {code: 007, 2026: 1, 2025: 7, price: 0.10, day: 2026-01-31, big: 9007199254740993}",  # noqa: E501
        "+       types: {price: float, day: date, big: int, ratio: float, long: float, at: datetime}",  # noqa: E501
        '+       order: [code, "2026", "2025", price, day, big, ratio, long, at]',
    ]


def test_the_columns_of_a_typed_in_table_can_change_places():
    text = "nodes:\n- {id: t, type: manual_input, params: {rows: [{a: 0.5, b: 007}]}}\n"
    swapped = saved(
        text, lambda document: params(document, 0).update(rows=[{"b": "007", "a": 0.5}])
    )
    assert swapped == text.replace("a: 0.5, b: 007", "b: 007, a: 0.5")


def test_a_renamed_column_keeps_its_values():
    text = "nodes:\n- {id: f, type: fill_null, params: {columns: {a: 0.10, b: 2026-01-31}}}\n"
    renamed = {"price": "0.10", "day": "2026-01-31"}
    assert saved(text, lambda document: params(document, 0).update(columns=renamed)) == (
        text.replace("a: ", "price: ").replace("b: ", "day: ")
    )


def test_a_deleted_node_takes_its_own_comments_and_no_others():
    text = saved(FLOW, lambda document: document["nodes"].pop(1))
    start, end = FLOW.index("# Only the cheap"), FLOW.index("- id: total")
    assert text == FLOW[:start] + FLOW[end:]
    text = saved(FLOW, lambda document: document["nodes"].pop(0))
    assert text == FLOW[: FLOW.index("# Typed in")] + FLOW[start:]


def test_a_renamed_node_keeps_its_text():
    def edit(document):
        document["nodes"][1]["id"], document["nodes"][2]["inputs"] = "low", ["low"]

    assert saved(FLOW, edit) == FLOW.replace("id: cheap", "id: low").replace("[ cheap", "[ low")


def test_a_new_node_is_written_without_defaults_or_empty_settings():
    settings = {"how": "inner", "on": ["007"], "left_on": [], "condition": "", "validate": "m:m"}
    node = {"id": "j", "type": "join", "description": "", "inputs": ["", "cheap"], "sample": None}

    def edit(document):
        document["nodes"].append(node | {"params": settings, "contract": None})
        document["nodes"].append({"id": "u", "type": "unique", "params": {"keep": "first"}})
        document.update(notes=[], problem_marks=True, development_engine="auto")

    assert saved(FLOW, edit) == FLOW.replace(
        "\nlayout",
        '\n- id: j\n  type: join\n  inputs: ["", cheap]\n  params: {on: ["007"]}\n'
        "\n- id: u\n  type: unique\n\nlayout",
    )


@pytest.mark.parametrize(
    ("type", "settings"),
    [
        ("read_file", {"path": "a.csv", "quote": ""}),
        ("filter", {"column": "a", "operator": "eq", "value": ""}),
        ("drop", {"columns": []}),
        ("manual_input", {"rows": [{"a": None, "b": ""}, {}]}),
        ("group_by", {"aggregations": [{"column": "a", "func": "concat", "separator": ""}]}),
        ("from_a_plugin", {"empty": [], "none": None}),
    ],
)
def test_an_empty_setting_that_means_something_is_kept(type, settings):
    node = {"id": "n", "type": type, "params": settings}
    text = saved("format: 1\n", lambda document: document.update(nodes=[node]))
    assert SavedFile.read(Path("flow.yaml"), text.encode()).data["nodes"] == [node]


def test_a_default_that_the_user_wrote_stays_and_one_set_again_goes():
    text = "nodes:\n- id: j\n  type: join\n  params: {how: left, exact: true, on: id}\n"
    assert saved(text, lambda document: params(document, 0).update(how="inner")) == (
        text.replace("how: left, ", "")
    )


def test_text_of_several_lines_is_written_as_lines():
    def edit(document):
        params(document, 2)["query"] = "SELECT 1\n\nFROM input"
        params(document, 1)["expr"] = "price < 1\nand big > 0"

    text = saved(FLOW, edit)
    assert "    query: |-\n      SELECT 1\n      \n      FROM input\n\nlayout" in text
    assert "expr: |-   # in euros\n      price < 1\n      and big > 0\n    # column" in text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_encoding_and_line_ends_stay(encoding):
    text = FLOW.replace("\n", "\r\n")
    result = saved(text, lambda document: document.update(description="é"), encoding=encoding)
    assert result == text.replace("# The end.", "description: é\r\n# The end.")


ALIASES = """\
nodes:
  - &first  # shared
    id: a
    type: limit
    params: &few {n: 5}
  - id: b  # also few
    type: limit
    params: *few
  - <<: *first
    id: c
"""


def test_aliases_stay_while_what_they_refer_to_does():
    assert changed(ALIASES, lambda document: params(document, 1).update(n=6)) == [
        "-     params: *few",
        "+     params: {n: 6}",
    ]
    assert saved(ALIASES, lambda document: document["nodes"][2].update(id="d")) == (
        ALIASES.replace("id: c", "id: d")
    )


def test_changing_what_is_aliased_changes_only_that_node():
    text = saved(ALIASES, lambda document: params(document, 0).update(n=6))
    nodes = SavedFile.read(Path("flow.yaml"), text.encode()).data["nodes"]
    assert [node["params"]["n"] for node in nodes] == [6, 5, 5]
    assert "- &first  # shared" in text
    assert "- id: b  # also few" in text


def test_a_file_that_cannot_be_edited_in_place_keeps_its_values_and_comments():
    text = "? name  # odd\n: Mine\nparameters: [{name: a, default: 0.10}]\n? description\n: old\n"
    text = saved(text, lambda document: document.update(description="one\ntwo"))
    assert "# odd" in text
    assert "default: 0.10" in text
    assert SavedFile.read(Path("flow.yaml"), text.encode()).data["description"] == "one\ntwo"


JSON = """\
{
\t"format": 1,
\t"parameters": [{"name": "a", "default": 0.10}, {"name": "b", "default": 12345678901234567890}],
\t"nodes": [
\t\t{"id": "top", "type": "limit", "params": {"n":5}}
\t]
}
"""


def test_json_keeps_its_layout_and_its_digits():
    def edit(document):
        params(document, 0)["n"] = 6
        document["nodes"].append({"id": "é", "type": "unique", "inputs": []})

    assert saved(JSON, edit, "flow.json") == JSON.replace(
        '"n":5}}', '"n":6}},\n\t\t{"id": "é", "type": "unique"}'
    )


WORDS = [
    "",
    " a",
    "007",
    "1.5",
    "true",
    "null",
    "~",
    "a: b",
    "# c",
    "x\ny\n",
    "é\u2028😀",
    "-",
    "<<",
]
WORDS += ["2026-01-01", "[", "it's", '"', "\\n", "\t", "\x7f", "word", ".5", ".inf", "a " * 70, "="]


def random_value(rng, depth=0):
    kind = rng.randrange(5 if depth < 3 else 3)
    if kind < 3:
        return rng.choice([*WORDS, None, True, 0, -7, 0.25, 1e-9, 1e300])
    values = [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return values if kind == 3 else {rng.choice(WORDS): value for value in values}


def mutated(rng, value):
    if not isinstance(value, dict | list) or not value or rng.random() < 0.05:
        return random_value(rng)
    items = list(value.items() if isinstance(value, dict) else enumerate(value))
    at = rng.randrange(len(items))
    match rng.randrange(8):
        case 0:
            del items[at]
        case 1:
            items.insert(at, (rng.choice(WORDS), random_value(rng)))
        case 2:
            rng.shuffle(items)
        case _:
            items[at] = items[at][0], mutated(rng, items[at][1])
    return dict(items) if isinstance(value, dict) else [item for _, item in items]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("name", "start"), [("flow.yaml", FLOW), ("flow.json", JSON)], ids=["yaml", "json"]
)
def test_any_edits_are_made_in_place_and_read_back(name, start, seed):
    rng, text, is_json = random.Random(seed), start, name.endswith("json")
    old = FlowText(Path(name), text.encode()).parse()
    for _ in range(25):
        new = old | {"nodes": mutated(rng, old["nodes"])}
        text = spliced(text, old, new, is_json=is_json, cautious=bool(seed % 2))
        old = FlowText(Path(name), text.encode()).parse()
        assert same(old, new), text
        assert text.startswith(start[: start.index("nodes")])
