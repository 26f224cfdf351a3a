import datetime as dt
from decimal import Decimal

import polars as pl
import pytest

import headrace as hr
from tests.tables import same


@pytest.fixture
def typed(flow):
    return lambda params, engine=None: flow(
        f"nodes: [{{id: in, type: manual_input, params: {{{params}}}}}]"
    ).collect("in", engine=engine)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1", "2.5", "null"], [1.0, 2.5, None]),
        (["1", "x", "1.10", "true"], ["1", "x", "1.10", "true"]),
        (["007", "0x1F", "1_000", "12:30"], ["007", "0x1F", "1_000", "12:30"]),
        (["no", "on"], ["no", "on"]),
        (["2026-01-31"], [dt.date(2026, 1, 31)]),
        (["9223372036854775808"], [Decimal(2**63)]),
        (["[1, 2.5]", "[]"], [[1.0, 2.5], []]),
        (["{a: 1}", "{b: x}"], [{"a": 1, "b": None}, {"a": None, "b": "x"}]),
    ],
)
def test_values_are_what_was_typed(typed, engine, values, expected):
    rows = ", ".join(f"{{x: {value}}}" for value in values)
    assert same(typed(f"rows: [{rows}]", engine)["x"].to_list(), expected)


def test_left_out_values_are_null(typed):
    assert typed("rows: [{a: 1}, {2026: x}]").to_dict(as_series=False) == {
        "a": [1, None],
        "2026": [None, "x"],
    }


def test_declared_types(typed):
    result = typed("rows: [{a: 1.10, b: 1.10}], types: {a: 'decimal(5,2)', b: string}")
    assert result.rows() == [(Decimal("1.10"), "1.10")]
    assert typed("rows: [], types: {day: date}").schema == {"day": pl.Date}


def test_misspelt_column_in_types_is_a_warning(typed):
    with pytest.warns(hr.HeadraceWarning, match='Did you mean "price"'):
        typed("rows: [{price: 1}], types: {prise: float}")


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ("rows: []", "the table has no columns"),
        ("rows: [{a: 2.5}], types: {a: int}", 'column "a": cannot read "2.5" as int'),
        ("rows: [{a: 1}, {a: [1]}]", r'column "a": \[1\] is not a single value'),
        ("rows: [[1, 2]]", '"rows.1" should be a mapping'),
    ],
)
def test_bad_rows(typed, params, message):
    with pytest.raises(hr.HeadraceError, match=message):
        typed(params)


def test_values_inside_lists_and_structs_keep_their_types(engine):
    parts = {"${x}": Decimal("0.10"), "at": [dt.time(1, 30)], "for": dt.timedelta(days=1)}
    data = {"list": [[Decimal("12345678901234567.89"), None], None], "struct": [parts, None]}
    (frame := hr.from_dict(data)).save_flow("saved.yaml")
    saved = hr.load_flow("saved.yaml").collect("manual_input", engine=engine)
    for result in (frame.collect(engine), saved):
        assert repr(result.to_dict(as_series=False)) == repr(data)
