import random
from collections import Counter
from decimal import Decimal

import polars as pl
import pytest

import headrace as hr
from tests.tables import rows, table

DESK = [("desk", "leg", 4), ("desk", "bolt", 2), ("leg", "bolt", 3), ("leg", "foot", 1)]


def exploded(lines, type="int", **settings):
    frame = table("p c q", *lines, q=type)
    return frame.explode_hierarchy(
        parent_column="p", child_column="c", **{"quantity_column": "q"} | settings
    )


def ladder(steps):
    """Two ways down each step."""
    return [(f"{a}{n}", f"{b}{n + 1}", 1) for n in range(steps) for a in "ab" for b in "ab"]


def test_totals_add_up_every_way_down(engine):
    found = exploded(DESK).collect(engine)
    assert found.columns == ["ancestor", "descendant", "level", "quantity", "is_leaf"]
    assert found.rows() == [
        ("desk", "leg", 1, 4, False),
        ("desk", "bolt", 1, 14, True),
        ("desk", "foot", 2, 4, True),
        ("leg", "bolt", 1, 3, True),
        ("leg", "foot", 1, 1, True),
    ]


def test_paths_read_as_an_indented_list(engine):
    frame = exploded(DESK, detail="paths", top_level_only=True, include_self=True)
    assert rows(frame.drop("ancestor"), engine) == [
        ("desk", 0, None, None, 1, False, "desk"),
        ("leg", 1, "desk", 4, 4, False, "desk > leg"),
        ("bolt", 2, "leg", 3, 12, True, "desk > leg > bolt"),
        ("foot", 2, "leg", 1, 4, True, "desk > leg > foot"),
        ("bolt", 1, "desk", 2, 2, True, "desk > bolt"),
    ]
    listed = exploded([(1, 2, 1), (2, 3, 1)], detail="paths", path_as="list")
    assert rows(listed.select("path"), engine) == [([1, 2],), ([1, 2, 3],), ([2, 3],)]


def test_a_row_without_a_parent_only_names_an_item(engine):
    staff = [(None, "Ann", None), ("Ann", "Bo", None), (None, "Cy", None)]
    frame = exploded(staff, quantity_column=None, top_level_only=True, include_self=True)
    assert [row[:4] for row in rows(frame, engine)] == [
        ("Ann", "Ann", 0, 1),
        ("Ann", "Bo", 1, 1),
        ("Cy", "Cy", 0, 1),
    ]
    for detail in ("totals", "levels", "paths"):
        assert rows(exploded([], detail=detail), engine) == []


@pytest.mark.parametrize("max_depth", [None, 0, 2])
def test_totals_and_levels_are_sums_of_paths(max_depth):
    chance = random.Random(1)
    lines = [(*sorted(chance.sample(range(12), 2)), chance.randint(1, 5)) for _ in range(35)]

    def found(detail):
        frame = exploded(lines, detail=detail, max_depth=max_depth, include_self=True)
        return frame.collect().select("ancestor", "descendant", "level", "quantity")

    paths = found("paths")
    totals = paths.group_by("ancestor", "descendant").agg(pl.min("level"), pl.sum("quantity"))
    levels = paths.group_by("ancestor", "descendant", "level").agg(pl.sum("quantity"))
    assert Counter(found("totals").rows()) == Counter(totals.rows())
    assert Counter(found("levels").rows()) == Counter(levels.rows())
    assert max_depth in (None, paths["level"].max())


def test_decimals_are_exact_or_refused(engine):
    chain = [(n, n + 1, "0.15") for n in range(10)]
    frame = exploded(chain[:9], "decimal(3,2)", top_level_only=True, detail="paths")
    assert frame.collect(engine)["quantity"].to_list() == [
        Decimal("0.15") ** n for n in range(1, 10)
    ]
    with pytest.raises(
        hr.HeadraceError, match=r'"10" in "0" has more digits than decimal\(38,18\)'
    ):
        exploded(chain, "decimal(3,2)").collect(engine)


def test_totals_do_not_walk_every_path_and_too_many_paths_are_refused():
    assert exploded(ladder(63)).collect()["quantity"].max() == 2**62
    assert exploded(ladder(64), "float").collect()["quantity"].max() == 2.0**63
    with pytest.raises(hr.HeadraceError, match="more digits than int holds"):
        exploded(ladder(64)).collect()
    with pytest.raises(hr.HeadraceError, match="more than 5,000,000 rows"):
        exploded(ladder(63), detail="paths").collect()


def test_a_deep_chain_is_walked_from_its_top_and_refused_from_everywhere():
    pl.DataFrame({"p": range(20_000), "c": range(1, 20_001)}).write_parquet("a.parquet")

    def found(**settings):
        frame = hr.read_file("a.parquet").explode_hierarchy("p", child_column="c", **settings)
        return frame.collect()

    assert found(top_level_only=True)["level"].max() == 20_000
    for settings in ({}, {"top_level_only": True, "detail": "paths"}):
        with pytest.raises(hr.HeadraceError, match="the result would have more than"):
            found(**settings)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (("foot", "desk", 1), 'the hierarchy has a cycle: "desk" → "leg" → "foot" → "desk"'),
        (("foot", "foot", 1), 'the hierarchy has a cycle: "foot" → "foot"'),
        (("foot", "pad", None), 'the quantity of "pad" in "foot" is empty'),
    ],
)
def test_a_faulty_line_is_named(engine, line, message):
    with pytest.raises(hr.HeadraceError, match=f'node "explode_hierarchy": {message}'):
        exploded([*DESK, line]).collect(engine)
