import pytest

from tests.tables import rows, table

ORDERS = table(
    "id shop amount", (1, "a", 5), (2, "a", 50), (3, "b", 50), (4, None, None), (5, "b", 1)
)
IN_A = {"column": "shop", "operator": "eq", "value": "a"}
LARGE = {"column": "amount", "operator": "gt", "value": "10"}
UNKNOWN = {"column": "shop", "operator": "is_null"}


def ids(frame, engine):
    return [row[0] for row in rows(frame, engine)]


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({"conditions": [IN_A]}, [1, 2]),
        ({"conditions": [IN_A, LARGE]}, [2]),
        ({"conditions": [IN_A, LARGE], "match": "any"}, [1, 2, 3]),
        ({"conditions": [LARGE, UNKNOWN], "match": "any"}, [2, 3, 4]),
        ({"conditions": [{"column": "id", "operator": "between", "value": [2, 4]}, LARGE]}, [2, 3]),
        ({"conditions": [LARGE] * 500}, [2, 3]),
        ({"conditions": [], "expr": "id = 1"}, [1]),
        ({"conditions": [IN_A], "expr": ""}, [1, 2]),
    ],
)
def test_conditions_keep_their_rows_and_reject_every_other(settings, kept, engine):
    frame = ORDERS.filter(**settings)
    assert ids(frame, engine) == kept
    assert ids(frame.port("rejected"), engine) == [n for n in range(1, 6) if n not in kept]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "add a condition"),
        ({"column": "shop"}, "choose an operator"),
        ({"conditions": [IN_A], "expr": "id = 1"}, "give only one of"),
        ({"conditions": [IN_A], **LARGE}, "give only one of"),
        ({"conditions": [IN_A, LARGE | {"value": ""}]}, 'column "amount": enter a value'),
        ({"conditions": [LARGE | {"value": "lots"}]}, 'column "amount": cannot read "lots"'),
    ],
)
def test_unclear_conditions_are_refused(settings, message):
    [problem] = ORDERS.filter(**settings).check()
    assert problem.message.startswith(message)


def test_condition_takes_a_parameter(flow):
    some = flow("""
        parameters: [{name: least, type: int, default: 2}]
        nodes:
          - {id: in, type: manual_input, params: {rows: [{n: 1}, {n: 2}]}}
          - id: x
            type: filter
            inputs: [in]
            params: {conditions: [{column: n, operator: ge, value: "${least}"}]}
    """)
    assert some.collect("x").rows() == [(2,)]
