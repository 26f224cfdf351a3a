import datetime as dt
from decimal import Decimal

import pytest

import headrace as hr
from headrace.engines.frames import schema_of
from headrace.flow.document import FlowFile
from headrace.runtime.session import Session

ID, TIER = {"name": "id", "type": "int"}, {"name": "tier", "type": "string", "default": "free"}


def contracted(tmp_path, contract, engine=None):
    """The one row that results, once it is seen to have the predicted schema."""
    params = {"rows": [{"extra": "x", "id": 1, "empty": None}]}
    node = {"id": "in", "type": "manual_input", "params": params, "contract": contract}
    session = Session(FlowFile.of({"nodes": [node]}, tmp_path), engine=engine)
    table, _ = session.table("in")
    result = session.collect(table)
    predicted, actual = (
        [(name, str(type)) for name, type in schema.items()]
        for schema in (table.schema, schema_of(result.schema))
    )
    assert predicted == actual
    return result


@pytest.mark.parametrize(
    ("settings", "fields", "expected"),
    [
        ({}, [ID], {"id": 1}),
        ({"on_extra": "keep"}, [ID], {"id": 1, "extra": "x", "empty": None}),
        ({"mode": "select_only"}, [TIER, ID], {"id": 1}),
        ({"mode": "add_missing"}, [TIER, ID], {"tier": "free", "id": 1}),
        (
            {"mode": "add_missing_keep_extra"},
            [TIER, ID],
            {"tier": "free", "id": 1, "extra": "x", "empty": None},
        ),
        ({}, [{"name": "id", "type": "string"}], {"id": 1}),
    ],
)
def test_modes(tmp_path, engine, settings, fields, expected):
    result = contracted(tmp_path, settings | {"fields": fields}, engine)
    assert list(result.row(0, named=True).items()) == list(expected.items())


def test_defaults_and_empty_columns_take_the_declared_type(tmp_path, engine):
    fields = [
        {"name": "price", "type": "decimal(5,2)", "default": 1},
        {"name": "since", "type": "date", "default": "2026-01-31"},
        {"name": "count", "type": "int"},
        {"name": "empty", "type": "float"},
    ]
    contract = {"mode": "add_missing", "check_types": True, "fields": fields}
    result = contracted(tmp_path, contract, engine)
    assert result.rows() == [(Decimal("1.00"), dt.date(2026, 1, 31), None, None)]
    assert list(map(str, schema_of(result.schema).values())) == [f["type"] for f in fields]


@pytest.mark.parametrize(
    ("contract", "message"),
    [
        (
            {"fields": [{"name": "extras"}]},
            "missing required column: extras\n  The data has extra.",
        ),
        ({"fields": [ID], "on_extra": "error"}, "undeclared columns: extra, empty"),
        (
            {"fields": [{"name": "id", "type": "float"}], "check_types": True},
            'contract column "id": it should be float, but is int',
        ),
        ({"fields": [ID | {"default": "one"}]}, 'contract column "id": cannot read "one" as int'),
        ({"fields": [ID, ID]}, 'more than one column would be named "id"'),
        ({"fields": [TIER], "mode": "select_only"}, "no columns would be left"),
        ({"fields": [ID], "check_type": True}, 'Did you mean "check_types"'),
    ],
)
def test_broken_contract(tmp_path, contract, message):
    with pytest.raises(hr.HeadraceError, match=message):
        contracted(tmp_path, contract)


def test_contract_holds_on_columns_that_come_from_the_data():
    rows = hr.from_dict({"month": ["jan"], "n": [1]})
    contract = {"mode": "add_missing", "fields": [{"name": "feb", "default": 0}, {"name": "jan"}]}
    assert rows.pivot(on="month", values="n", contract=contract).collect().rows() == [(0, 1)]
