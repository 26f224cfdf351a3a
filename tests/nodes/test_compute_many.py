import pytest

import headrace as hr
from headrace.flow.document import FlowFile
from headrace.runtime.describe import describe
from headrace.runtime.renaming import RenameRequest, rename_column
from headrace.runtime.session import Session
from tests.drawing import document, node
from tests.tables import rows, table

SALES = table("shop value total", ("a", 1, 4.0), ("b", None, 2.0))


def test_every_column_sees_the_others_as_they_came_in(engine):
    frame = SALES.compute_many("_value / total + [value]", of_type="number")
    assert rows(frame, engine) == [("a", 1.25, 2.0), ("b", None, None)]


def test_with_none_chosen_it_is_all_columns(engine):
    frame = SALES.compute_many("concat(_name, ':', _type, '=', [_value])")
    assert rows(frame, engine)[0] == ("shop:string=a", "value:int=1", "total:float=4.0")


def test_a_prefix_or_suffix_makes_new_columns(engine):
    settings = {"columns": ["total", "shop"], "of_type": "float", "prefix": "x", "suffix": "2"}
    result = SALES.compute_many("_value * 2", type="int", **settings).collect(engine)
    assert result.columns == ["shop", "value", "total", "xtotal2"]
    assert result["xtotal2"].dtype.is_integer()
    assert result["xtotal2"].to_list() == [8, 4]


def test_a_value_that_fails_names_its_own_column(engine):
    with pytest.raises(hr.HeadraceError, match=r'column "shop": cannot read "[ab]" as int'):
        SALES.compute_many("to_int(_value)").collect(engine)


@pytest.mark.parametrize(
    ("formula", "marked", "message"),
    [
        ("1 + round(_value)", "round", 'for column "shop": in round('),
        ("upper(_valeu)", "_valeu", 'Did you mean "_value"?'),
        ("_value +* 2", "*", "expected a value"),
    ],
)
def test_the_editor_marks_the_fault(formula, marked, message, tmp_path):
    nodes = node("in", "manual_input", rows=[{"shop": "a"}])
    nodes = nodes, node("x", "compute_many", "in", expr=formula)
    [problem] = describe(Session(FlowFile.of(document(*nodes), tmp_path))).nodes["x"].problems
    assert formula[problem.span.start : problem.span.end] == marked
    assert message in problem.message


@pytest.mark.parametrize(
    ("frame", "severity", "message"),
    [
        (table("a a2", (1, 2)).compute_many("1", suffix="2"), "error", 'named "a2" already'),
        (SALES.compute_many("1", columns="nope"), "error", 'unknown column "nope"'),
        (SALES.compute_many("1", of_type="date"), "warning", "nothing is computed"),
        (table("_value", (1,)).compute_many("_value"), "warning", "is the placeholder here"),
    ],
)
def test_surprises_show_before_a_run(frame, severity, message):
    [problem] = frame.check()
    assert (problem.severity, message in problem.message) == (severity, True)


def test_a_rename_is_followed_through_rules_for_many_columns():
    flow = document(
        node("in", "manual_input", rows=[{"a": 1, "net": 2}]),
        node("many", "compute_many", "in", expr="_value / amount", suffix="_share"),
        node("names", "dynamic_rename", "many", prefix="x_"),
        node("pick", "select", "names", columns=["x_amount_share"]),
    )
    answer = rename_column(RenameRequest(flow=flow, node="in", old="amount", new="net"))
    _, many, _, pick = (entry["params"] for entry in answer.flow["nodes"])
    assert (many["expr"], pick["columns"]) == ("_value / net", ["x_net_share"])
