from decimal import Decimal

import pytest

from headrace.flow.diff import MAX_LINES, changes


def one(type, **params):
    return {"nodes": [{"id": "n", "type": type, "params": params}]}


NET, TAX = {"name": "net", "expr": "a"}, {"name": "tax", "expr": "b"}
MANY = [f"column_{n}" for n in range(40)]


@pytest.mark.parametrize(
    ("type", "before", "after", "lines"),
    [
        ("filter", {"expr": "a > 1"}, {"expr": "a > 2"}, ["expr: a > 1 → a > 2"]),
        ("filter", {}, {"value": ""}, ['value: (not set) → ""']),
        ("filter", {"value": 1}, {"value": "1"}, ['value: 1 → "1"']),
        ("filter", {"value": 1}, {"value": True}, ["value: 1 → true"]),
        ("filter", {"value": Decimal("0.10")}, {"value": 0.1}, ["value: 0.10 → 0.1"]),
        ("join", {}, {"how": "left"}, ["how: inner → left"]),
        ("sort", {"by": ["a"]}, {"by": ["a", "b"]}, ["by: [a] → [a, b]"]),
        ("select", {"columns": MANY}, {"columns": MANY[1:]}, ["columns: removed column_0"]),
        ("select", {"columns": MANY}, {"columns": MANY[::-1]}, ["columns: in another order"]),
        (
            "compute",
            {"columns": [NET]},
            {"columns": [TAX, NET | {"expr": "c"}]},
            ["columns[net].expr: a → c", "columns: added {name: tax, expr: b}"],
        ),
        (
            "manual_input",
            {"rows": [{"a": 1, "b": 2}, {"a": 3, "b": 4}]},
            {"rows": [{"b": 2, "a": 1}, {"b": 5, "a": 3}]},
            ["columns: [a, b] → [b, a]", "rows[2].b: 4 → 5"],
        ),
        (
            "sql",
            {"query": "SELECT a\nFROM input"},
            {"query": "SELECT b\nFROM input"},
            ["query: - SELECT a", "query: + SELECT b"],
        ),
        (
            "filter",
            {"expr": "x" * 500 + "1"},
            {"expr": "x" * 500 + "2"},
            [f"expr: …{'x' * 30}1 → …{'x' * 30}2"],
        ),
    ],
)
def test_a_setting_reads_as_before_and_after(type, before, after, lines):
    [change] = changes(one(type, **before), one(type, **after))
    assert (change.node, change.kind, change.lines) == ("n", "changed", lines)


def test_nodes_come_go_and_are_rewired_and_the_flow_has_changes_of_its_own():
    old, top = {"id": "old", "type": "unique"}, {"id": "top", "type": "limit"}
    new = {"id": "new", "type": "sort", "params": {"by": ["a"]}}
    before = {"nodes": [old, top | {"inputs": "old"}]}
    after = {"production_engine": "duckdb", "nodes": [new, top | {"inputs": ["new"]}]}
    assert [tuple(dict(change).values()) for change in changes(before, after)] == [
        (None, "changed", ["production_engine: auto → duckdb"]),
        ("new", "added", ["type: sort", "by: [a]"]),
        ("top", "changed", ["inputs: [old] → [new]"]),
        ("old", "removed", ["type: unique"]),
    ]


def test_moves_order_and_defaults_are_no_change():
    a, b = {"id": 1, "type": "join"}, {"id": "b", "params": {"value": float("nan")}}
    spelt = {"params": {"how": "inner", "on": []}, "inputs": [], "type": "join", "id": "1"}
    moved = {"format": 1, "nodes": [b, spelt], "layout": {"b": [5, 5]}}
    assert changes({"nodes": [a, b]}, moved) == []


def test_a_large_change_says_how_much_is_left_out():
    before, after = (
        one("manual_input", rows=[{"a": n + k} for n in range(5000)]) for k in (0, 0.5)
    )
    [change] = changes(before, after)
    assert change.lines[MAX_LINES:] == ["… and 4,950 more"]


def test_a_draft_with_an_id_twice_or_odd_settings_is_compared():
    before = {"nodes": [{"id": "a"}, {"id": "a", "params": "text"}]}
    after = {"nodes": [{"id": "a"}, {"id": "a", "params": [1], "colour": "red"}]}
    assert changes(before, after)[0].lines == ["colour: (not set) → red", "params: text → [1]"]
