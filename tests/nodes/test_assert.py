import json
from pathlib import Path

import polars as pl
import pytest

import headrace as hr
from headrace.flow.document import FlowFile
from headrace.runtime import filling
from headrace.runtime.cache import StepCache
from headrace.runtime.preview import preview
from headrace.runtime.session import Session
from tests.drawing import document, node, numbers
from tests.tables import rows, table

ORDERS = table(
    "id status amount",
    (1, "new", 5),
    (2, "lost", -1),
    (2, None, None),
    (None, "new", 200),
    (None, "open", 100),
)
SMALL = {"check": "range", "columns": "a", "max": 2}
TOO_BIG = "a must be at most 2: broken by 2 rows, first by row 4, where a = 3"


def checked(frame, *rules, **settings):
    return frame.assert_(list(rules), **settings)


def saved(*nodes):
    Path("flow.json").write_text(json.dumps(document(*nodes)))
    return hr.load_flow("flow.json")


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (
            {"columns": "id"},
            "id must not be empty: broken by 2 rows, first by row 4, where id = null",
        ),
        (
            {"check": "unique", "columns": "id"},
            "id must be unique: broken by 2 rows, first by row 2, where id = 2",
        ),
        (
            {"check": "range", "columns": "amount", "min": 0, "max": 100},
            "amount must be at least 0 and at most 100: "
            "broken by 2 rows, first by row 2, where amount = -1",
        ),
        (
            {"check": "allowed", "columns": "status", "values": ["new", "open"]},
            "status must be one of new, open: "
            'broken by 1 row, first by row 2, where status = "lost"',
        ),
        (
            {"check": "row_count", "min": 6},
            "the number of rows must be at least 6: the table has 5 rows",
        ),
        (
            {"check": "formula", "expr": "amount > id", "name": "Worth it"},
            "Worth it: broken by 4 rows, first by row 2, where id = 2, amount = -1",
        ),
    ],
)
def test_failure_names_the_rule_a_value_and_a_count(engine, rule, message):
    with pytest.raises(hr.HeadraceError) as error:
        checked(ORDERS, rule).collect(engine)
    assert str(error.value) == f'node "assert": {message}'


def test_rows_that_keep_the_rules_pass_unchanged(engine):
    rules = {"check": "unique", "columns": ["id", "status"]}, {"check": "row_count", "max": 5}
    assert rows(checked(ORDERS, *rules), engine) == rows(ORDERS, engine)
    assert rows(checked(ORDERS.limit(0), *rules, {"columns": "id"}), engine) == []


def test_every_broken_rule_is_reported_at_once(engine):
    with pytest.raises(
        hr.HeadraceError, match=r"id must not.*\n  status must not.*\n  amount must"
    ):
        checked(ORDERS, {"columns": ["id", "status", "amount"]}).collect(engine)


def test_rejected_rows_have_their_reasons_and_the_others_go_on(engine):
    frame = checked(
        ORDERS.rename({"status": "reason"}),
        {"check": "unique", "columns": "id"},
        {"check": "range", "columns": "amount", "min": 0, "max": 100, "name": "Odd amount"},
        on_error="reject",
    )
    assert rows(frame, engine) == [(1, "new", 5), (None, "open", 100)]
    assert frame.port("rejected").collect(engine).select("amount", "reason_2").rows() == [
        (-1, "id must be unique; Odd amount"),
        (None, "id must be unique"),
        (200, "Odd amount"),
    ]


def test_the_offending_rows_can_be_seen_while_it_fails(engine):
    assert len(rows(checked(ORDERS, {"columns": "id"}).port("rejected"), engine)) == 2


def test_a_wrong_row_count_has_no_rows_to_reject_so_it_fails(engine):
    with pytest.raises(hr.HeadraceError, match="the table has 0 rows"):
        checked(ORDERS.limit(0), {"check": "row_count", "min": 1}, on_error="reject").collect(
            engine
        )


def test_neither_a_limit_nor_unused_columns_hide_a_late_fault(engine):
    pl.DataFrame({"a": [0] * 300_000 + [3], "b": 1}).write_parquet("in.parquet")
    with pytest.raises(hr.HeadraceError, match="first by row 300001"):
        checked(hr.read_file("in.parquet"), SMALL).select("b").limit(1).write_file("out.csv")
    with pytest.raises(hr.HeadraceError, match="first by row 300001"):
        checked(hr.read_file("in.parquet"), SMALL).select("b").limit(0).collect(engine)
    assert not Path("out.csv").exists()


def test_a_run_checks_an_assert_that_feeds_no_output(engine):
    nodes = numbers(5), node("c", "assert", "n", rules=[SMALL])
    with pytest.raises(hr.HeadraceError, match=f'node "c": {TOO_BIG}'):
        saved(*nodes, node("out", "write_file", "n", path="out.csv")).run(engine=engine)
    assert not Path("out.csv").exists()
    with pytest.raises(hr.HeadraceError, match=TOO_BIG):
        saved(*nodes).run(engine=engine)
    assert saved(numbers(3), nodes[1]).run(engine=engine) == []


WARNED = (
    numbers(5),
    node("c", "assert", "n", rules=[SMALL], on_error="warn"),
    node("after", "sort", "c", by="a"),
    node("out", "write_file", "after", path="out.csv"),
)


def test_a_warning_comes_once_from_collect_and_run_and_no_schema_waits(engine):
    assert saved(*WARNED[:3]).check() == []
    flow = saved(*WARNED)
    for act in (lambda: flow.collect("after", engine=engine), lambda: flow.run(engine=engine)):
        with pytest.warns(hr.HeadraceWarning, match=f'node "c": {TOO_BIG}') as caught:
            act()
        assert len(caught) == 1
    assert Path("out.csv").read_text() == "a\n0\n1\n2\n3\n4\n"
    assert flow.collect("n").height == 5


def test_a_warning_reaches_the_command_line(headrace):
    saved(*WARNED)
    for command in (("run", "flow", "flow.json"), ("preview", "flow.json", "after")):
        done = headrace(*command)
        assert (done.returncode, done.stderr.count(TOO_BIG)) == (0, 1)


def test_a_warning_outlives_the_cache(engine, tmp_path):
    cache = StepCache(tmp_path / "steps", 2**30, 10**6)
    nodes = [numbers(5, "raw"), node("n", "sort", "raw", by="a"), *WARNED[1:3]]

    def session():
        return Session(FlowFile.of(document(*nodes), tmp_path), engine=engine, cache=cache)

    def seen(limit):
        opened = session()
        return [w.message for w in preview(opened, "after", limit).warnings], opened.used_cache

    filling.fill(session(), cache, "n")
    assert seen(1) == seen(1) == ([TOO_BIG], True)
    filling.fill(session(), cache, "after")
    assert seen(2) == ([TOO_BIG], True)
    for entry in cache.folder.iterdir():
        if entry.read_bytes().startswith(b"["):
            entry.unlink()
    assert seen(2) == ([TOO_BIG], True)


def test_a_warning_is_not_lost_behind_a_pivot(engine):
    frame = checked(table("k on a", ("x", "y", 3)), SMALL, on_error="warn")
    with pytest.warns(hr.HeadraceWarning, match="at most 2"):
        assert rows(frame.pivot(index="k", on="on", values="a"), engine) == [("x", 3)]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"check": "range", "columns": "id"}, "give min, max or both"),
        ({"check": "range", "columns": "id", "min": "x"}, 'column "id": cannot read "x"'),
        ({"check": "allowed", "columns": "id"}, 'the setting "values" is not filled in'),
        ({"check": "unique", "columns": "id", "max": 1}, "unique takes no max"),
        ({"check": "formula", "expr": "id"}, "a condition must be true or false"),
        ({"columns": "idd"}, 'unknown column "idd"'),
    ],
)
def test_a_mistaken_rule_is_found_before_the_run(rule, message):
    assert (
        checked(ORDERS, {"columns": "id"}, rule).check()[0].message.startswith(f"rule 2: {message}")
    )


@pytest.mark.parametrize(
    ("rule", "severity", "message"),
    [
        ({"check": "range", "columns": "id", "min": 5, "max": 1}, "error", "5, is above max, 1"),
        ({"check": "row_count", "min": "10", "max": "9"}, "error", "10, is above max, 9"),
        ({"check": "allowed", "columns": "id", "values": [None]}, "error", "not filled in"),
        ({"check": "range", "columns": "status", "min": 10}, "warning", "is alphabetical"),
    ],
)
def test_a_rule_that_cannot_mean_what_it_says_is_found_before_the_run(rule, severity, message):
    [problem] = ORDERS.assert_([rule]).check()
    assert (problem.severity, message in problem.message) == (severity, True)
