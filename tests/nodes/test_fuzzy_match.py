import random

import polars as pl
import pytest

import headrace as hr
from headrace.engines.routines import fuzzy, scoring
from headrace.flow.document import FlowFile
from headrace.runtime import filling
from headrace.runtime.cache import StepCache
from headrace.runtime.explain import explain
from headrace.runtime.preview import preview
from headrace.runtime.session import Session
from tests.drawing import document, node
from tests.tables import rows, table

LEFT = table("name n", ("Smyth", 1), (None, 2), ("  JONES ", 3), ("", 4), ("Brown", 5))
RIGHT = table("name m", ("Smith", 1), ("", 2), ("Jones", 3), ("smyth", 4), (None, 5), ("Jones", 6))
NAME = {"left": "name", "right": "name"}


def test_each_left_row_gets_its_best_match_and_a_tie_goes_to_the_first(engine):
    found = LEFT.fuzzy_match(RIGHT, [NAME]).collect(engine)
    assert found.columns == ["name", "n", "name_right", "m", "name_score"]
    assert found.rows() == [("Smyth", 1, "smyth", 4, 1.0), ("  JONES ", 3, "Jones", 3, 1.0)]


def test_all_matches_come_best_first_and_blanks_match_nothing(engine):
    frame = LEFT.fuzzy_match(RIGHT, [NAME], matches="all")
    assert rows(frame.select("n", "m", "name_score"), engine) == [
        (1, 4, 1.0),
        (1, 1, 0.8),
        (3, 3, 1.0),
        (3, 6, 1.0),
    ]
    assert rows(frame.port("left_unmatched"), engine) == [(None, 2), ("", 4), ("Brown", 5)]
    assert rows(frame.port("right_unmatched"), engine) == [("", 2), (None, 5)]


def test_kinds_are_those_of_a_join(engine):
    def kept(how, *columns):
        return rows(LEFT.fuzzy_match(RIGHT, [NAME], how=how).select(*columns), engine)

    lefts = [(1, 4), (2, None), (3, 3), (4, None), (5, None)]
    rights = [(None, 1), (None, 2), (None, 5), (None, 6)]
    assert kept("left", "n", "m") == lefts
    assert kept("right", "n", "m") == [(1, 4), (3, 3), *rights]
    assert kept("full", "n", "m") == lefts + rights
    assert (kept("semi", "n"), kept("anti", "n")) == ([(1,), (3,)], [(2,), (4,), (5,)])


@pytest.mark.parametrize("matches", ["best", "all"])
def test_an_empty_side_matches_nothing(engine, matches):
    assert (
        len(rows(LEFT.fuzzy_match(RIGHT.limit(0), [NAME], how="left", matches=matches), engine))
        == 5
    )
    assert rows(LEFT.limit(0).fuzzy_match(RIGHT, [NAME, NAME], matches=matches), engine) == []


@pytest.mark.parametrize(
    ("setting", "a", "b"),
    [
        ("ignore_case", "STRASSE", "straße"),
        ("ignore_spaces", " a \u00a0b", "a b"),
        ("ignore_accents", "Łódź", "Lodz"),
        ("ignore_punctuation", "S.A.", "SA"),
    ],
)
def test_a_difference_can_be_ignored(setting, a, b):
    a, b, exact = table("name", (a,)), table("name", (b,)), [NAME | {"threshold": 1}]
    assert [a.fuzzy_match(b, exact, **{setting: on}).collect().height for on in (True, False)] == [
        1,
        0,
    ]


def test_an_accent_is_the_same_however_it_is_encoded():
    frame = table("name", ("e\u0301",)).fuzzy_match(table("name", ("é",)), [NAME])
    assert frame.collect()["name_score"].to_list() == [1.0]


@pytest.mark.parametrize("algorithm", scoring._SCORERS)
@pytest.mark.parametrize("width", [1, 2])
def test_blocks_find_what_comparing_every_pair_finds(monkeypatch, algorithm, width):
    monkeypatch.setattr(fuzzy, "BLOCK", 4)
    monkeypatch.setattr(scoring, "_CHUNK", 3)
    chance = random.Random(algorithm)
    a, b = (
        [
            (n, *("".join(chance.choices("abc", k=chance.randint(1, 5))) for _ in "xy"))
            for n in range(40)
        ]
        for _ in "ab"
    )
    scorer, scale = scoring._SCORERS[algorithm]
    thresholds = [0.6, 0.2][:width]
    pairs = [
        (p[0], q[0], *scores)
        for p in a
        for q in b
        if (scores := [round(scorer(p[at], q[at]) / scale, 6) for at in (1, 2)[:width]])
        and all(score >= least for score, least in zip(scores, thresholds, strict=True))
    ]
    pairs.sort(key=lambda pair: (pair[0], -round(sum(pair[2:]), 9), pair[1]))
    columns = [
        {"left": name, "right": name, "algorithm": algorithm, "threshold": least}
        for name, least in zip("xy", thresholds, strict=False)
    ]
    best = sorted({pair[0]: pair for pair in reversed(pairs)}.values())
    for matches, expected in (("all", pairs), ("best", best)):
        frame = table("n x y", *a).fuzzy_match(table("m x y", *b), columns, matches=matches)
        assert rows(frame.drop("x", "y", "x_right", "y_right"), None) == expected


def test_too_many_pairs_are_refused_and_the_best_are_in_order(engine):
    pl.DataFrame({"name": ["Smith", "Smyth"] * 150_000}).with_row_index("n").write_parquet(
        "a.parquet"
    )
    names = hr.read_file("a.parquet")
    with pytest.raises(hr.HeadraceError, match='node "fuzzy_match": more than 10,000,000 pairs'):
        names.fuzzy_match(names, [NAME], matches="all").collect(engine)
    found = names.fuzzy_match(names, [NAME]).collect(engine)
    assert found["n"].to_list() == list(range(300_000))
    assert found["n_right"].equals(found["n"] % 2)


def test_mistakes_are_found_before_the_run():
    def message(**pair):
        return LEFT.fuzzy_match(RIGHT, [NAME | pair]).check()[0].message

    assert message(right="nome").startswith('in the right input: unknown column "nome"')
    assert message(score_column="m").startswith('more than one column would be named "m"')
    with pytest.raises(hr.HeadraceError, match="less than or equal to 1"):
        message(threshold=80)


def test_the_step_is_explained_fingerprinted_and_fed_from_the_cache(tmp_path):
    pl.DataFrame({"name": ["Smith", "Smyth"], "x": 1, "y": 2}).write_parquet("a.parquet")
    cache = StepCache(tmp_path / "steps", 2**30, 10**6)

    def session(threshold):
        nodes = (
            node("a", "read_file", path="a.parquet"),
            node("b", "sort", "a", by="name"),
            node(
                "f",
                "fuzzy_match",
                "b",
                "b",
                columns=[NAME | {"threshold": threshold}],
                matches="all",
            ),
            node("s", "select", "f", columns=["x"]),
        )
        return Session(FlowFile.of(document(*nodes), tmp_path), cache=cache)

    steps = explain(session(0.8)).steps
    assert [step.engine for step in steps] == ["polars", "polars", "python", "polars"]
    assert "reads 2 of 3 columns" in steps[0].notes
    filling.fill(session(0.8), cache, "f")
    for threshold, count in ((0.8, 4), (0.9, 2)):
        opened = session(threshold)
        assert (preview(opened, "s").frame.height, opened.used_cache) == (count, True)
