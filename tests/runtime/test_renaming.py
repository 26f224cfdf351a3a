"""Each flow starts with `in`, whose column `amount` has just been renamed `net`."""

from pathlib import Path

import pytest

from headrace.errors import HeadraceError
from headrace.flow.document import FlowFile
from headrace.runtime.renaming import RenameRequest, rename_column
from headrace.runtime.session import Session

ROWS = [{"shop": "a", "net": 1}, {"shop": "b", "net": 2}]


def node(type, *inputs, contract=None, **params):
    return {"type": type, "inputs": list(inputs), "params": params, "contract": contract}


def source(**row):
    return node("manual_input", rows=[row])


def renamed(**nodes):
    """The settings of the nodes that changed, and the errors that are left."""
    nodes = {"in": node("manual_input", rows=ROWS)} | nodes
    flow = {"nodes": [{"id": id} | entry for id, entry in nodes.items()]}
    answer = rename_column(RenameRequest(flow=flow, node="in", old="amount", new="net"))
    entries = {entry["id"]: entry for entry in answer.flow["nodes"]}
    assert answer.nodes == [id for id in nodes if entries[id] != {"id": id} | nodes[id]]
    session = Session(FlowFile.of(answer.flow, Path.cwd()))
    session.resolve()
    failing = [problem.node for problem in session.check() if problem.severity == "error"]
    changes = {id: entries[id]["contract"] or entries[id]["params"] for id in answer.nodes}
    return changes, failing


def test_column_is_followed_through_settings_formulas_and_ports():
    assert renamed(
        a=node("filter", "in", expr="amount > 1 and shop != 'amount'"),
        b=node("unique", "a.rejected"),
        c=node("cast", "b", columns={"amount": "float"}),
        d=node("filter", "c", column="amount", operator="is_null"),
        e=node("filter", "c", column="shop", operator="eq", value="amount"),
    ) == (
        {
            "a": {"expr": "net > 1 and shop != 'amount'"},
            "c": {"columns": {"net": "float"}},
            "d": {"column": "net", "operator": "is_null"},
        },
        [],
    )


def test_another_column_of_the_old_name_is_left_alone():
    assert renamed(
        other=source(amount=1),
        a=node("sort", "other", by="amount"),
        b=node("select", "in", columns="shop"),
        c=node("compute", "b", columns=[{"name": "amount", "expr": "0"}]),
        d=node("sort", "c", by="amount"),
        e=node("rename", "in", mapping={"amount": "old", "shop": "amount"}),
        f=node("sort", "e", by="amount"),
    ) == ({"e": {"mapping": {"net": "old", "shop": "amount"}}}, [])


def test_formula_that_replaced_the_column_still_does():
    assert renamed(
        a=node("compute", "in", columns=[{"name": "amount", "expr": "amount * 2"}]),
        b=node("sort", "a", by="amount"),
    ) == ({"a": {"columns": [{"name": "net", "expr": "net * 2"}]}, "b": {"by": "net"}}, [])


def test_default_alias_is_followed_and_a_given_one_is_not():
    totals = [
        {"column": "amount", "func": "sum"},
        {"column": "amount", "func": "max", "alias": "amount"},
    ]
    changes, failing = renamed(
        a=node("group_by", "in", aggregations=totals),
        b=node("select", "a", columns=["amount_sum", "amount"]),
    )
    assert (changes["b"], failing) == ({"columns": ["net_sum", "amount"]}, [])


@pytest.mark.parametrize(
    ("inputs", "condition", "columns"),
    [
        (["in", "other"], "net > amount", ["net", "amount"]),
        (["other", "in"], "amount > net", ["amount", "net"]),
        (["in", "in"], "net > net_right", ["net", "net_right"]),
    ],
)
def test_suffix_of_a_join_follows_the_clash(inputs, condition, columns):
    assert renamed(
        other=source(shop="a", amount=5),
        a=node("join", *inputs, on="shop", condition="amount > amount_right"),
        b=node("select", "a", columns=["amount", "amount_right"]),
    ) == ({"a": {"on": "shop", "condition": condition}, "b": {"columns": columns}}, [])


def test_right_column_that_the_new_name_displaces_gets_its_suffix():
    assert renamed(
        other=source(shop="a", net=5),
        a=node("join", "in", "other", on="shop"),
        b=node("select", "a", columns=["amount", "net"]),
    ) == ({"b": {"columns": ["net", "net_right"]}}, [])


def test_shared_key_renamed_on_one_side_becomes_a_pair():
    assert renamed(
        other=source(amount=1),
        a=node("join", "in", "other", on="amount"),
        b=node("sort", "a", by="amount"),
        c=node("join", "other", "in", on="amount", how="left"),
        d=node("sort", "c", by="amount"),
        full=node("join", "in", "other", on="amount", how="full"),
    ) == (
        {
            "a": {"left_on": ["net"], "right_on": ["amount"]},
            "b": {"by": "net"},
            "c": {"how": "left", "left_on": ["amount"], "right_on": ["net"]},
        },
        ["full"],
    )


def test_union_passes_it_on_only_if_every_input_renames_it():
    assert renamed(
        other=source(shop="a", amount=5),
        a=node("union", "in", "in"),
        b=node("sort", "a", by="amount"),
        c=node("union", "in", "other"),
        d=node("sort", "c", by="amount"),
    ) == ({"b": {"by": "net"}}, [])


def test_contracts_follow_and_can_end_the_trail():
    keeping = {"fields": [{"name": "amount", "type": "int"}, {"name": "shop"}]}
    kept = {"fields": [{"name": "net", "type": "int"}, {"name": "shop"}]}
    assert renamed(
        **{"in": node("manual_input", rows=ROWS, contract=keeping)},
        a=node("unique", "in", contract=keeping),
        b=node("unique", "a", contract={"fields": [{"name": "shop"}]}),
        c=node("unique", "b", contract={"mode": "add_missing", "fields": [{"name": "amount"}]}),
    ) == ({"in": kept, "a": kept}, [])


def test_query_is_left_alone_and_its_star_is_followed():
    assert renamed(
        a=node("sql", "in", query="select * from input"),
        b=node("sort", "a", by="amount"),
        c=node("sql", "in", query="select amount from input"),
        d=node("sort", "c", by="amount"),
    ) == ({"b": {"by": "net"}}, ["c"])


def test_index_of_a_pivot_is_followed_without_its_data():
    changes, failing = renamed(
        a=node("pivot", "in", index="amount", on="shop", values="shop", func="count"),
        b=node("filter", "a", expr="b > amount"),
        c=node("select", "b", columns=["amount", "a"]),
    )
    assert (changes["b"], changes["c"]) == ({"expr": "b > net"}, {"columns": ["net", "a"]})
    assert failing == []


def test_it_goes_on_past_a_node_mended_by_hand_and_stops_after_a_draft():
    assert renamed(
        a=node("sort", "in", by="net"),
        b=node("pivot", "a", index="amount"),
        c=node("sort", "b", by="amount"),
    ) == ({"b": {"index": "net"}}, ["b", "b"])


def test_node_that_makes_a_column_of_the_new_name_is_left_for_the_user():
    columns = [{"name": "net", "expr": "amount - 1"}, {"name": "y", "expr": "amount"}]
    assert renamed(a=node("compute", "in", columns=columns)) == ({}, ["a"])


def test_long_chain():
    chain = {f"n{n}": node("sort", f"n{n - 1}" if n else "in", by="amount") for n in range(1000)}
    changes, failing = renamed(**chain)
    assert (len(changes), failing) == (1000, [])


def test_new_name_that_the_node_does_not_give_is_refused():
    with pytest.raises(HeadraceError, match='unknown column "net"'):
        renamed(**{"in": source(amount=1)})
