import datetime as dt
from decimal import Decimal
from pathlib import Path

import pytest


@pytest.fixture
def using(flow):
    """A flow with the parameter p, whose node x follows a table of one row."""
    return lambda parameter, type, params: flow(f"""
        parameters:
          - {{name: p, {parameter}}}
        nodes:
          - {{id: in, type: manual_input, params: {{rows: [{{n: 1}}]}}}}
          - {{id: x, type: {type}, inputs: [in], params: {params}}}
    """)


AS_COLUMN = "compute", "{columns: [{name: n, expr: '${p}'}]}"


@pytest.mark.parametrize(
    ("type", "given", "expected"),
    [
        ("string", "007", "007"),
        ("int", " 12", 12),
        ("float", "2", 2.0),
        ("decimal(5,2)", "1.5", Decimal("1.50")),
        ("bool", "no", False),
        ("date", "2026-01-31", dt.date(2026, 1, 31)),
        ("datetime", dt.date(2026, 1, 31), dt.datetime(2026, 1, 31)),
    ],
)
@pytest.mark.parametrize("node", [AS_COLUMN, ("sql", "{query: 'select ${p} as n'}")])
def test_value_has_its_declared_type(using, node, type, given, expected):
    [(value,)] = using(f"type: '{type}'", *node).collect("x", {"p": given}).rows()
    assert repr(value) == repr(expected)


@pytest.mark.parametrize("value", ["x' or '1' = '1", "'); drop table input; --", "${today}", "\\"])
@pytest.mark.parametrize(
    "node",
    [
        ("compute", """{columns: [{name: n, expr: "${p} || '<${p}>'"}]}"""),
        ("sql", """{query: "select ${p} || '<${p}>' as n -- ${nothing}"}"""),
    ],
)
def test_value_is_never_read_as_code(using, node, value, engine):
    assert using("", *node).collect("x", {"p": value}, engine).rows() == [(f"{value}<{value}>",)]


def test_reference_in_other_settings(using):
    assert using("type: int, default: 0", "limit", "{n: '${p}'}").collect("x").height == 0
    dated = using("type: date", "write_file", "{path: 'out-${p-1d:%Y%m%d}.csv'}")
    dated.run({"p": "2026-03-01"})
    assert Path("out-20260228.csv").read_text() == "n\n1\n"


def test_default_can_be_a_dynamic_date(using):
    node = "filter", "{expr: '${p} + interval 1 day = ${today}'}"
    assert using("type: date, default: '${today-1d}'", *node).collect("x").height == 1


@pytest.mark.parametrize(
    ("parameter", "given", "message"),
    [
        ("type: int", {}, 'line 5, node "x": the parameter "p" has no value'),
        ("type: int", {"p": "2.5"}, 'line 2: parameter "p": cannot read "2.5" as int'),
        ("default: a", {"pp": 1}, 'unknown parameter "pp"\n  Did you mean "p"?'),
        ("type: list", {}, "a parameter is a single value, not a list"),
        ("defualt: a", {"p": "a"}, 'Did you mean "default"?'),
        ("", {"p": "\udcff"}, "is not valid Unicode text"),
    ],
)
def test_bad_parameter(using, parameter, given, message):
    assert message in str(using(parameter, *AS_COLUMN).check(given)[0])
