import datetime as dt
from decimal import Decimal

import pytest

import headrace as hr
from headrace.flow.document import FlowFile
from headrace.runtime.describe import describe
from headrace.runtime.session import Session
from tests.drawing import document, node, numbers
from tests.tables import AWKWARD, same, table

CODES = table("code", ("a",), ("b",), ("A",), (None,))
SWAP = {"a": "b", "b": None}


def mapped(frame, engine):
    return frame.collect(engine)[:, -1].to_list()


@pytest.mark.parametrize(
    ("settings", "results"),
    [
        ({}, ["b", None, "A", None]),
        ({"unmapped": "set_null"}, ["b", None, None, None]),
        ({"unmapped": "default", "default": "?"}, ["b", None, "?", None]),
    ],
)
def test_each_value_is_replaced_once(settings, results, engine):
    assert mapped(CODES.map_values("code", mapping=SWAP, **settings), engine) == results


def test_a_value_that_is_not_listed_can_stop_the_run(engine):
    strict = {"column": "code", "mapping": SWAP, "unmapped": "fail"}
    with pytest.raises(hr.HeadraceError, match='column "code": "A" is not among the values'):
        CODES.map_values(**strict).collect(engine)
    others = CODES.filter("code = 'A'").port("rejected").map_values(**strict, output_column="new")
    assert others.collect(engine).rows() == [("a", "b"), ("b", None), (None, None)]


@pytest.mark.parametrize(
    ("values", "mapping", "settings", "results"),
    [
        ([1, 2], {"01": 10}, {}, [10, 2]),
        ([1, 2], {1: 0.5, 2.5: 9}, {}, [0.5, 2.0]),
        ([1, 2], {1: "01"}, {}, ["01", "2"]),
        (["a", "b"], {"a": 1}, {}, ["1", "b"]),
        (["a", "b"], {"a": 1}, {"unmapped": "set_null"}, [1, None]),
        (["n/a", "2"], {"n/a": 0}, {"type": "int"}, [0, 2]),
        ([True, False], {True: "yes", False: "no"}, {}, ["yes", "no"]),
        ([dt.date(1900, 1, 1)], {"1900-01-01": "2026-01-01"}, {}, [dt.date(2026, 1, 1)]),
        ([dt.date(1900, 1, 1)], {"1900-01-01": "never"}, {}, ["never"]),
        ([Decimal("1.5"), Decimal("2.5")], {1.5: 0.25}, {}, [Decimal("0.25"), Decimal("2.50")]),
        ([None], {"a": "b"}, {}, [None]),
    ],
)
def test_the_result_has_a_type_that_holds_its_values(values, mapping, settings, results, engine):
    types = {"x": "decimal(4,1)"} if isinstance(values[0], Decimal) else {}
    frame = hr.from_dict({"x": values}, types=types).map_values("x", mapping=mapping, **settings)
    assert same(mapped(frame, engine), results)


@pytest.mark.parametrize("type", AWKWARD)
def test_every_value_is_found_by_its_text(type, engine):
    frame = hr.from_dict({"x": AWKWARD[type]}, types={"x": type})
    texts = mapped(frame.cast({"x": "string"}), engine)[:-1]
    mapping = {text: at for at, text in enumerate(texts)}
    places = mapped(frame.map_values("x", mapping=mapping, unmapped="fail"), engine)
    assert places == [*range(len(texts)), None]
    itself = frame.map_values("x", mapping={text: text for text in texts}, type=type)
    assert same(mapped(itself, engine), mapped(frame, engine))


def test_a_kept_value_must_fit_the_type(engine):
    with pytest.raises(hr.HeadraceError, match='cannot read "A" as int'):
        CODES.map_values("code", mapping={"a": 1, "b": 2}, type="int").collect(engine)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mapping": {"1": 2, "01": 3}}, '"1" and "01" are the same value'),
        ({"mapping": {"one": 1}}, 'column "n": cannot read "one"'),
        ({"mapping": {"": 1}}, "Use a fill_null node"),
        ({"mapping": {1: [1]}}, "not a single value"),
        ({"mapping": {1: 2}, "unmapped": "default"}, "enter the value"),
        ({"mapping": {1: 2}, "default": 0}, "only when unmapped is default"),
    ],
)
def test_mistakes_show_before_a_run(settings, message):
    [problem] = table("n", (1,)).map_values("n", **settings).check()
    assert message in problem.message


def test_listed_values_are_a_part_of_the_fingerprint(tmp_path):
    def fingerprint(type, **settings):
        flow = FlowFile.of(document(numbers(3), node("x", type, "n", **settings)), tmp_path)
        return describe(Session(flow)).nodes["x"].fingerprint

    mappings = [fingerprint("map_values", column="a", mapping={"1": new}) for new in (2, 3, 2)]
    filters = [fingerprint("filter", expr=f"a in (1, {other})") for other in (2, 3, 2)]
    for first, changed, again in (mappings, filters):
        assert first == again != changed


@pytest.mark.parametrize(
    ("values", "new", "expected"),
    [
        ([1.5, 2.5], "9.50", [9.5, 2.5]),
        ([Decimal("1.5"), Decimal("2.5")], "9.50", [Decimal("9.50"), Decimal("2.50")]),
        ([1, 2], "9007199254740993", [9007199254740993, 2]),
        ([1, 2], "", [None, 2]),
        ([1, 2], "007", ["007", "2"]),
        ([False, True], "true", [True, True]),
        (["a", "b"], "9.50", ["9.50", "b"]),
    ],
)
def test_text_that_spells_a_value_of_the_column_keeps_its_type(values, new, expected, engine):
    frame = hr.from_dict({"a": values}).map_values("a", mapping={values[0]: new})
    assert same(mapped(frame, engine), expected)
