from pathlib import Path

import pytest

import headrace as hr

START = """\
nodes:
  - {id: in, type: manual_input, params: {rows: [{shop: a, amount: 1}, {shop: b, amount: 2}]}}
"""
PIVOT = START + "  - {id: wide, type: pivot, inputs: [in], params: {on: shop, values: amount}}\n"


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("", "this node has no type"),
        ("type: filtr", 'unknown node type "filtr"\n  Did you mean "filter"?'),
        ("type: limit, params: {n: 1}", "this node takes 1 input, but has 0"),
        ("type: limit, inputs: [in], params: {n: }", 'the setting "n" is not filled in'),
        (
            "type: limit, inputs: [in], parms: {n: 1}",
            'unknown key "parms"\n  Did you mean "params"?',
        ),
        ("type: limit, inputs: [inn], params: {n: 1}", 'unknown node "inn"\n  Did you mean "in"?'),
        ("type: limit, inputs: [in.rejected], params: {n: 1}", 'unknown port "in.rejected"'),
        ("type: limit, inputs: [x], params: {n: 1}", "feed each other in a cycle: x → x"),
        (
            "type: limit, inputs: [in], params: {n: all}",
            '"n" should be a valid integer, but is all',
        ),
        ("type: select, inputs: [in], params: {colums: a}", 'Did you mean "columns"?'),
        ("type: select, inputs: [in], params: {columns: amuont}", 'Did you mean "amount"?'),
        ("type: filter, inputs: [in], params: {expr: [amount]}", "needs quotes around it"),
        ("type: filter, inputs: [in], params: {expr: shop > 1}", "cannot compare string and int"),
        ("type: read_file, params: {path: none.csv}", "there is no file"),
        ("type: sql, inputs: [in], params: {query: select x from input}", '"x" not found'),
        ("type: write_file, inputs: [in], params: {path: a.doc}", "cannot tell the format"),
    ],
)
def test_check_reports_what_the_node_fails_with(flow, node, message):
    draft = flow(START + f"  - {{id: x, {node}}}")
    [problem] = draft.check()
    assert message in problem.message
    assert str(problem) == f'flow.yaml, line 3, node "x": {problem.message}'
    with pytest.raises(hr.HeadraceError) as error:
        draft.collect("x")
    assert str(error.value) == str(problem)
    assert draft.collect("in").height == 2


def test_problem_is_on_the_line_of_the_value_at_fault(flow):
    [problem] = flow(
        START
        + """\
  - id: some
    type: select
    inputs: [in]
    params:
      columns:
        - shop
        - price"""
    ).check()
    assert problem.line == 9


def test_fault_is_not_repeated_downstream_but_other_faults_there_show(flow):
    problems = flow(
        START
        + """\
  - {id: a, type: select, inputs: [in], params: {columns: price}}
  - {id: b, type: limit, inputs: [a], params: {n: 1}}
  - {id: c, type: limit, inputs: [b], params: {n: -1}}"""
    ).check()
    assert [problem.node for problem in problems] == ["a", "c"]


def test_cycle_is_reported_on_its_own_nodes(flow):
    problems = flow("""
        nodes:
          - {id: a, type: unique, inputs: [b]}
          - {id: b, type: unique, inputs: [a]}
          - {id: c, type: unique, inputs: [b]}
    """).check()
    assert [problem.node for problem in problems] == ["a", "b"]


def test_repeated_id(flow):
    [problem] = flow(START + "  - {id: in, type: unique}").check()
    assert str(problem) == 'flow.yaml, line 3, node "in": two nodes have this id'


def test_ports_can_be_wired_and_collected(flow):
    split = flow(
        START
        + """\
  - {id: big, type: filter, inputs: [in], params: {expr: amount > 1}}
  - {id: small, type: select, inputs: [big.rejected], params: {columns: shop}}"""
    )
    assert split.collect("big.rejected").rows() == [("a", 1)]
    assert split.collect("small").rows() == [("a",)]


def test_node_after_a_pivot_waits_for_data(flow):
    waiting = flow(PIVOT + "  - {id: x, type: select, inputs: [wide], params: {columns: b}}")
    [problem] = waiting.check()
    assert (problem.node, problem.severity) == ("x", "warning")
    assert problem.message == 'waiting for data: its columns come from "wide", which must run first'
    assert waiting.collect("x").rows() == [(2,)]


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("type: limit, params: {n: -1}", "greater than or equal to 0"),
        ("type: write_file, params: {path: a.doc}", "cannot tell the format"),
        ("type: unique, contract: {fields: [{name: a, type: itn}]}", 'unknown type "itn"'),
    ],
)
def test_what_needs_no_columns_is_checked_while_waiting(flow, node, message):
    [problem] = flow(PIVOT + f"  - {{id: x, inputs: [wide], {node}}}").check()
    assert problem.severity == "error"
    assert message in problem.message


def test_check_computes_no_rows_and_writes_nothing(flow):
    failing = flow(
        START
        + """\
  - {id: x, type: cast, inputs: [in], params: {columns: {shop: int}}}
  - {id: out, type: write_file, inputs: [x], params: {path: out/a.csv}}"""
    )
    assert failing.check() == []
    assert not Path("out").exists()
    with pytest.raises(hr.HeadraceError, match=r'flow\.yaml, line 3, node "x": column "shop"'):
        failing.run()
