from pathlib import Path

import pytest

from headrace.flow.document import FlowFile
from headrace.nodes import node_class, node_types
from headrace.runtime.describe import describe
from headrace.runtime.session import Session

SOURCES = {
    "in": {"shop": "a", "net": 1, "unit price": 2, "customer_id": 1},
    "other": {"shop": "a", "customer": 1, "city": "Rome"},
}
START = [
    *({"id": id, "type": "manual_input", "params": {"rows": [r]}} for id, r in SOURCES.items()),
    {"id": "wide", "type": "pivot", "inputs": ["in"], "params": {"on": "shop", "values": "net"}},
]
PARAMETERS = [{"name": "count", "type": "int", "default": 3}, {"name": "who", "default": "a"}]


def checked(**document):
    return describe(Session(FlowFile.of(document, Path.cwd())))


def described(type, params, inputs=None, **parts):
    if inputs is None:
        inputs = ["in", "other"][: 2 if type == "union" else node_class(type).input_counts()[0]]
    node = {"id": "x", "type": type, "inputs": inputs, "params": params, **parts}
    return checked(parameters=PARAMETERS, nodes=[*START, node]).nodes["x"]


def messages(*arguments, **parts):
    return [problem.message for problem in described(*arguments, **parts).problems]


def formula(text):
    return {"columns": [{"name": "y", "expr": text}]}


def test_node_has_the_columns_of_each_port():
    node = described("join", {"on": "shop"})
    assert [(c.name, c.dtype) for c in node.ports["right_unmatched"]] == [
        ("shop", "string"),
        ("customer", "int"),
        ("city", "string"),
    ]
    assert (node.problems, node.waits_for, node.sampled) == ([], None, False)
    assert node.fingerprint != described("join", {"on": "shop", "how": "left"}).fingerprint


@pytest.mark.parametrize(
    ("type", "params", "summary"),
    [
        ("read_file", {"path": "/data/in/orders.csv"}, "orders.csv"),
        ("manual_input", {"rows": [{"a": 1, "b": 2}]}, "a, b"),
        (
            "select",
            {"columns": [f"column_{n}" for n in range(9)]},
            "column_0, column_1, column_2 +6",
        ),
        ("drop", {"columns": "net"}, "without net"),
        ("rename", {"mapping": {"net": "total"}}, "net → total"),
        ("cast", {"columns": {"net": "float"}}, "net as float"),
        ("compute", formula("[unit price] *\n net"), "y = unit price × net"),
        ("compute", formula("1 + " * 99), "y = 1" + " + 1" * 10 + " + …"),
        ("fill_null", {"columns": {"net": 0}, "value": "?"}, "net → 0, others → ?"),
        (
            "window",
            {"columns": [{"name": "n", "func": "row_number"}], "partition_by": "shop"},
            "n per shop",
        ),
        ("filter", {"expr": "shop = ${who}"}, "shop = ${who}"),
        (
            "filter",
            {"column": "net", "operator": "between", "value": [1, 5]},
            "net between 1 and 5",
        ),
        (
            "filter",
            {
                "match": "any",
                "conditions": [
                    {"column": "net", "operator": "ge", "value": "${count}"},
                    {"column": "shop", "operator": "is_null"},
                ],
            },
            "net ≥ ${count} or shop is empty",
        ),
        ("sort", {"by": ["net", "shop"], "descending": [True, False]}, "by net ↓, shop ↑"),
        ("limit", {"n": 1000}, "first 1,000 rows"),
        ("limit", {"n": "${count}"}, "first ${count} rows"),
        ("unique", {"subset": "shop"}, "first of each shop"),
        ("drop_nulls", {}, "if any cell is empty"),
        ("join", {"on": "shop"}, "inner on shop"),
        (
            "join",
            {"how": "left", "left_on": "net", "right_on": "customer"},
            "left on net = customer",
        ),
        ("union", {}, "columns matched by name"),
        (
            "group_by",
            {"by": "shop", "aggregations": [{"column": "net", "func": "sum"}]},
            "shop → net_sum",
        ),
        ("pivot", {"on": "shop", "values": "net", "func": "mean"}, "average of net by shop"),
        ("unpivot", {"on": ["net", "customer_id"]}, "net, customer_id → rows"),
        ("sql", {"query": "-- one\nselect 1"}, "select 1"),
        ("write_file", {"path": "out/${today:%Y/%m}.csv"}, "${today:%Y/%m}.csv"),
    ],
)
def test_node_sums_itself_up(type, params, summary):
    assert described(type, params).summary == summary


@pytest.mark.parametrize(
    ("type", "params", "message"),
    [
        ("read_file", {}, "choose the file"),
        ("read_file", {"path": ""}, "choose the file"),
        ("write_file", {"path": ""}, "choose the file"),
        ("manual_input", {}, "enter the rows"),
        ("select", {"columns": []}, "choose the columns to keep"),
        ("select", {"columns": [""]}, "choose a column"),
        ("rename", {}, "choose the columns to rename"),
        ("compute", {}, "fill in the formulas"),
        ("compute", {"columns": [{"name": "y"}]}, "enter the formula"),
        ("compute", {"columns": [{"name": "", "expr": "1"}]}, "enter the column name"),
        ("filter", {}, "add a condition"),
        ("filter", {"conditions": [{"operator": "eq"}]}, "choose the column"),
        ("limit", {}, "enter the number of rows"),
        ("limit", {"n": -1}, "Number of rows should be greater than or equal to 0, but is -1"),
        ("join", {}, "choose the columns to join on"),
        ("sql", {"query": ""}, "enter the query"),
    ],
)
def test_draft_asks_for_what_it_lacks_and_has_no_summary(type, params, message):
    node = described(type, params)
    assert ([problem.message for problem in node.problems], node.summary) == ([message], "")


@pytest.mark.parametrize(
    ("type", "inputs", "message"),
    [
        ("unique", [], "connect an input"),
        ("union", ["in", "", "in"], "connect an input"),
        ("join", [], "connect both inputs"),
        ("join", ["in"], "connect the right input"),
        ("join", ["", "in"], "connect the left input"),
        ("unique", ["in", "in"], "this node takes 1 input, but has 2"),
    ],
)
def test_unwired_node_asks_for_its_input(type, inputs, message):
    assert messages(type, {}, inputs) == [message]


@pytest.mark.parametrize("type", node_types())
def test_any_value_in_any_setting_is_described(type):
    for key in (field.alias or name for name, field in node_class(type).model_fields.items()):
        for value in (
            None,
            "",
            "${who}",
            "${none}",
            0,
            [],
            [None],
            [[]],
            [{}],
            {},
            {"": ""},
            {"a": []},
        ):
            node = described(type, {key: value})
            assert node.ports or node.problems or node.waits_for
    assert messages(type, "text")


@pytest.mark.parametrize(
    ("type", "params", "label", "mended"),
    [
        ("select", {"columns": ["shop", "nett"]}, "Use net", {"columns": ["shop", "net"]}),
        ("cast", {"columns": {"nett": "int"}}, "Use net", {"columns": {"net": "int"}}),
        ("cast", {"columns": {"net": "flaot"}}, "Use float", {"columns": {"net": "float"}}),
        ("compute", formula("nett || 'nett' || nett"), "Use net", formula("net || 'nett' || net")),
        ("compute", formula("unit_price"), "Use unit price", formula("[unit price]")),
        ("compute", formula("1 + unit price"), "Use [unit price]", formula("1 + [unit price]")),
        ("compute", formula("lenght(shop)"), "Use length", formula("length(shop)")),
        ("compute", formula("shop & 'x'"), "Use ||", formula("shop || 'x'")),
        ("filter", {"expr": "net>0&&net<9"}, "Use and", {"expr": "net>0 and net<9"}),
        ("filter", {"expr": "shop = “a”"}, "Use 'a'", {"expr": "shop = 'a'"}),
        ("filter", {"expr": "shop = ${whom}"}, "Use ${who}", {"expr": "shop = ${who}"}),
        (
            "sort",
            {"by": "net", "decending": True},
            "Use descending",
            {"by": "net", "descending": True},
        ),
        ("limit", {"n": 1, "colour": "red"}, "Remove colour", {"n": 1}),
        ("union", {"strategy": "strict"}, "Fill the gaps", {"strategy": "relaxed"}),
        (
            "join",
            {"on": "customer_id"},
            "Match customer_id with customer",
            {"left_on": ["customer_id"], "right_on": ["customer"]},
        ),
        (
            "join",
            {"left_on": "customer_id", "right_on": "customer_id"},
            "Use customer",
            {"left_on": "customer_id", "right_on": "customer"},
        ),
        ("join", {"on": "shop", "exact": False}, "Clear what does not apply", {"on": "shop"}),
        (
            "group_by",
            {"aggregations": [{"column": "net", "func": "sum", "percent": 5}]},
            "Clear what does not apply",
            {"aggregations": [{"column": "net", "func": "sum"}]},
        ),
        ("read_file", {"path": "./order.csv"}, "Use orders.csv", {"path": "./orders.csv"}),
    ],
)
def test_fix_mends_its_problem(type, params, label, mended):
    Path("orders.csv").write_text("a\n1\n")
    [problem] = described(type, params).problems
    assert (problem.fix.label, problem.fix.params) == (label, mended)
    assert messages(type, mended) == []


@pytest.mark.parametrize(
    ("type", "params"),
    [("select", {"columns": "zzz"}), ("rename", {"mapping": {"net": "a", "nett": "b"}})],
)
def test_no_fix_is_offered_that_guesses_or_loses_a_setting(type, params):
    [problem] = described(type, params).problems
    assert problem.fix is None


@pytest.mark.parametrize(
    ("text", "message", "start", "end"),
    [
        ("1 +\n[nett]", 'unknown column "nett"\nDid you mean "net"?', 4, 10),
        ("'😀' || nett", 'unknown column "nett"\nDid you mean "net"?', 8, 12),
        ("net +", "expected a value, but the formula ends", 5, 5),
    ],
)
def test_formula_error_has_a_span_in_place_of_a_caret(text, message, start, end):
    [problem] = described("compute", formula(text)).problems
    assert problem.message == message
    assert problem.span.model_dump() == {"formula": text, "start": start, "end": end}


def test_syntax_is_checked_while_the_input_waits_for_data():
    node = described("filter", {"expr": "lenght(a) > b"}, ["wide"])
    waiting, mistake = node.problems
    assert (node.waits_for, node.ports, waiting.waiting, mistake.waiting) == (
        "wide",
        {},
        True,
        False,
    )
    assert mistake.fix.params == {"expr": "length(a) > b"}
    assert len(messages("filter", {"expr": "length(a) > b"}, ["wide"])) == 1


def test_fault_in_a_contract_says_so():
    assert messages("unique", {}, contract={"fields": []}) == [
        "in the contract, fill in the columns"
    ]


def test_read_file_tells_what_it_detected_and_was_not_given():
    Path("a.csv").write_text("day;price\n31/01/2026;1,5\n")
    detected = described("read_file", {"path": "a.csv", "encoding": "utf-8"}).detected
    assert detected == {
        "format": "csv",
        "separator": ";",
        "date_order": "day_first",
        "decimal_mark": ",",
    }


def test_problems_of_the_flow_stand_apart_from_those_of_nodes():
    check = checked(nmae="a", nodes=[{"id": "x", "type": "filtr"}])
    assert [p.message for p in check.problems] == ['unknown key "nmae"\nDid you mean "name"?']
    assert check.nodes["x"].problems[0].message.startswith('unknown node type "filtr"')
