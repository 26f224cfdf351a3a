import pytest

import headrace as hr
from tests.tables import table

SALES = table("shop Q1 Q2", ("a", 1, 2))


@pytest.mark.parametrize(
    ("settings", "names"),
    [
        ({"prefix": "x_", "suffix": "!"}, ["x_shop!", "x_Q1!", "x_Q2!"]),
        ({"suffix": "!", "of_type": "number"}, ["shop", "Q1!", "Q2!"]),
        ({"suffix": "!", "columns": ["Q2"]}, ["shop", "Q1", "Q2!"]),
        ({"expr": "_type || _position", "columns": "Q2"}, ["shop", "Q1", "int3"]),
        ({"expr": "_position", "of_type": "date"}, ["shop", "Q1", "Q2"]),
        ({"expr": "replace(_name, 'Q', 'Part ')", "case": "snake"}, ["shop", "part_1", "part_2"]),
    ],
)
def test_columns_are_renamed_by_the_rule(settings, names, engine):
    frame = SALES.dynamic_rename(**settings)
    result = frame.collect(engine)
    assert (result.columns, result.rows(), frame.check()) == (names, [("a", 1, 2)], [])


@pytest.mark.parametrize(
    ("case", "old", "new"),
    [
        ("snake", " Unit Price (€) ", "unit_price"),
        ("snake", "customerID2 HTTPCode", "customer_id2_http_code"),
        ("snake", "Owner's URLs, Q1 2026", "owners_urls_q1_2026"),
        ("snake", "address2Line", "address2_line"),
        ("snake", "Anne\u0301eFiscale 京都", "année_fiscale_京都"),
        ("snake", "%", "%"),
        ("camel", "Order_ID no", "orderIdNo"),
        ("pascal", "order id", "OrderId"),
        ("title", "unit_price", "Unit Price"),
        ("lower", "Unit Price (€)", "unit price (€)"),
        ("upper", "é_b", "É_B"),
    ],
)
def test_tidy_cases(case, old, new):
    assert hr.from_dict({old: [1]}).dynamic_rename(case=case).collect().columns == [new]


def test_the_first_row_becomes_the_names(engine):
    frame = table("a b c", (" Shop Name ", 2026, None), ("x", 1, "y"), ("z", 2, None))
    result = frame.dynamic_rename(first_row=True, case="snake").collect(engine)
    assert result.to_dict(as_series=False) == {
        "shop_name": ["x", "z"],
        "2026": [1, 2],
        "c": ["y", None],
    }
    assert frame.limit(0).dynamic_rename(first_row=True).collect(engine).columns == ["a", "b", "c"]


def test_names_that_repeat_in_the_first_row_are_numbered():
    frame = table("a b c", ("n", "n", "n_2")).dynamic_rename(first_row=True)
    with pytest.warns(hr.HeadraceWarning, match="are numbered: n_3"):
        assert frame.collect().columns == ["n", "n_3", "n_2"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "choose how to rename"),
        ({"expr": "left(_name, 1)"}, '"Q1" and "Q2" would both be named "Q"'),
        ({"expr": "'Q1'", "columns": "shop"}, '"Q1" and "shop" would both be named "Q1"'),
        ({"expr": "nullif(_name, 'Q2')"}, 'gives no name for "Q2"'),
        ({"expr": "upper(name)"}, 'Did you mean "_name"'),
    ],
)
def test_a_rule_that_would_lose_a_column_is_refused(settings, message):
    with pytest.raises(hr.HeadraceError, match=message):
        SALES.dynamic_rename(**settings).collect()


def test_a_listed_column_that_is_missing_is_skipped_with_a_warning():
    with pytest.warns(hr.HeadraceWarning, match=r'"shops"\n.*Did you mean "shop"'):
        result = SALES.dynamic_rename(["shops", "Q2"], suffix="!").collect()
    assert result.columns == ["shop", "Q1", "Q2!"]
