import random

import pytest
from rapidfuzz.distance import Levenshtein

from headrace.engines.routines import scoring, spellings
from tests.tables import rows, table

CITIES = ["Helsnki", "Oslo", None, "helsinki ", "Helsinki", " ", "Helsinki", "Helsinkii"]
TABLE = table("city", *zip(CITIES))


def test_the_commonest_spelling_stands_for_its_group(engine):
    found = TABLE.group_similar("city", group_column="g", score_column="s").collect(engine)
    assert found.columns == ["city", "city_canonical", "g", "s"]
    assert found.rows() == [
        ("Helsnki", "Helsinki", 1, 0.875),
        ("Oslo", "Oslo", 2, 1.0),
        (None, None, None, None),
        ("helsinki ", "Helsinki", 1, 1.0),
        ("Helsinki", "Helsinki", 1, 1.0),
        (" ", " ", None, None),
        ("Helsinki", "Helsinki", 1, 1.0),
        ("Helsinkii", "Helsinki", 1, 0.888889),
    ]


@pytest.mark.parametrize(("prefer", "spelling"), [("first", "Helsnki"), ("longest", "Helsinkii")])
def test_another_spelling_can_replace_the_column(engine, prefer, spelling):
    frame = TABLE.group_similar("city", prefer=prefer, threshold=0.7, output_column="city")
    assert rows(frame.unique(), engine) == [(spelling,), ("Oslo",), (None,), (" ",)]


def test_a_chain_of_small_steps_does_not_join_unlike_values():
    frame = table("t", ("aaaaa",), ("aaaab",), ("aaabb",)).group_similar("t")
    assert frame.collect()["t_canonical"].to_list() == ["aaaaa", "aaaaa", "aaabb"]


def test_no_rows_and_no_values_are_fine(engine):
    assert rows(TABLE.limit(0).group_similar("city"), engine) == []
    assert rows(table("t", (None,)).group_similar("t"), engine) == [(None, None)]


def test_blocks_change_nothing(monkeypatch):
    monkeypatch.setattr(spellings, "BLOCK", 7)
    monkeypatch.setattr(scoring, "_CHUNK", 5)
    chance = random.Random(1)
    texts = list(dict.fromkeys("".join(chance.choices("abc", k=5)) for _ in range(200)))
    leaders, expected = [], []
    for text in texts:
        best = min(leaders, key=lambda leader: Levenshtein.distance(leader, text), default="")
        if Levenshtein.distance(best, text) > 2:
            leaders.append(best := text)
        expected.append((text, best))
    assert rows(table("t", *zip(texts)).group_similar("t", threshold=0.6), None) == expected
