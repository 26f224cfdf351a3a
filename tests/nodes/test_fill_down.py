import pytest

import headrace as hr
from tests.tables import AWKWARD, rows, same, table

GAPS = table(
    "shop day amount",
    ("a", 1, None),
    (None, 3, 30),
    ("a", 2, 20),
    (None, 1, None),
    ("a", 3, None),
    ("b", 4, None),
)


@pytest.mark.parametrize(
    ("settings", "amounts"),
    [
        ({}, [None, 30, 20, 20, 20, 20]),
        ({"direction": "up"}, [30, 30, 20, None, None, None]),
        ({"direction": "down_up"}, [30, 30, 20, 20, 20, 20]),
        ({"partition_by": "shop"}, [None, 30, 20, 30, 20, None]),
        ({"partition_by": "shop", "direction": "up"}, [20, 30, 20, None, None, None]),
        ({"order_by": "day"}, [None, 30, 20, None, 30, 30]),
        ({"order_by": "day", "direction": "up"}, [20, 30, 20, 20, None, None]),
        ({"order_by": "day", "descending": True}, [20, 30, 20, 20, 30, None]),
    ],
)
def test_an_empty_cell_takes_the_nearest_value(settings, amounts, engine):
    assert GAPS.fill_down("amount", **settings).collect(engine)["amount"].to_list() == amounts


def test_with_no_column_chosen_all_but_the_groups_are_filled(engine):
    assert rows(GAPS.fill_down(), engine)[3] == ("a", 1, 20)
    assert rows(GAPS.fill_down(partition_by="shop"), engine)[3] == (None, 1, 30)


def test_every_type_is_filled(engine):
    firsts = {type: values[-2] for type, values in AWKWARD.items()}
    data = {name: [None, value, None] for name, value in firsts.items()}
    data |= {"list": [None, [1], None], "struct": [None, {"a": None}, None], "none": [None] * 3}
    frame = hr.from_dict(data, types={type: type for type in AWKWARD})
    assert same(rows(frame.fill_down(direction="down_up"), engine), [rows(frame, engine)[1]] * 3)
