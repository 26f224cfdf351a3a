"""Splitting text into columns and into rows."""

import pytest

import headrace as hr
from tests.tables import rows, table

TAGS = table("id tags n", (1, "a, b,,c ", 0), (2, "é", 0), (3, None, 0), (4, "", 0), (5, "x,", 0))


def parts(frame, engine):
    return [row[1:-1] for row in rows(frame, engine)]


def test_without_names_there_is_a_column_for_every_part(engine):
    result = TAGS.split_column("tags").collect(engine)
    assert result.columns == ["id", "tags_1", "tags_2", "tags_3", "tags_4", "n"]
    assert result.rows()[:2] == [(1, "a", "b", "", "c", 0), (2, "é", None, None, None, 0)]
    assert TAGS.limit(0).split_column("tags").collect(engine).columns == ["id", "tags_1", "n"]


def test_surplus_parts_stay_in_the_last_column(engine):
    assert parts(TAGS.split_column("tags", into=["tags", "rest"]), engine) == [
        ("a", "b,,c"),
        ("é", None),
        (None, None),
        ("", None),
        ("x", ""),
    ]


def test_surplus_parts_go_only_by_choice(engine):
    frame = TAGS.split_column("tags", into=["a", "b"], on_extra="drop", trim=False)
    assert parts(frame, engine)[0] == ("a", " b")
    strict = {"into": ["a", "b"], "on_extra": "fail"}
    with pytest.raises(hr.HeadraceError, match='column "tags": "a, b,,c " has more than 2 parts'):
        TAGS.split_column("tags", **strict).collect(engine)
    assert len(rows(TAGS.filter("id > 1").split_column("tags", **strict), engine)) == 4


@pytest.mark.parametrize(
    ("separator", "text"), [(".", "a.b"), ("|*", "a|*b"), (r"\t", "a\tb"), (r"\n", "a\r\nb")]
)
def test_a_separator_is_plain_text(separator, text, engine):
    frame = hr.from_dict({"*": [text]})
    split = frame.split_column("*", separator=separator, keep_original=True)
    assert rows(split, engine) == [(text, "a", "b")]
    assert rows(frame.text_to_rows("*", separator=separator), engine) == [("a",), ("b",)]


def test_too_many_parts_are_refused(engine):
    with pytest.raises(hr.HeadraceError, match="has 1,001 parts, and the limit is 1,000"):
        table("a", ("," * 1000,)).split_column("a").collect(engine)


def test_each_part_is_a_row_and_no_row_is_lost(engine):
    assert rows(TAGS.text_to_rows("tags").drop("n"), engine) == [
        *((1, "a"), (1, "b"), (1, ""), (1, "c")),
        *((2, "é"), (3, None), (4, ""), (5, "x"), (5, "")),
    ]
    assert rows(TAGS.text_to_rows("tags").count_records(), engine) == [(9,)]
    named = TAGS.text_to_rows("tags", output_column="tag", trim=False)
    assert rows(named, engine)[1] == (1, "a, b,,c ", 0, " b")


def test_the_separator_can_come_from_a_column(engine):
    frame = table("text by", ("a;b,c", ";"), ("a--b", "--"), ("ab", ""), ("cd", None), (None, ";"))
    result = frame.text_to_rows("text", separator_column="by").collect(engine)
    assert result["text"].to_list() == ["a", "b,c", "a", "b", "ab", "cd", None]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (TAGS.split_column("tags", into=["a", "n"]), 'a column named "n" already'),
        (TAGS.split_column("tags", into="tags", keep_original=True), 'named "tags" already'),
        (TAGS.split_column("tags", into=["a", "a"]), "more than one column"),
        (TAGS.text_to_rows("tags", output_column="n"), 'a column named "n" already'),
        (TAGS.text_to_rows("tags", separator=";", separator_column="n"), "not both"),
        (table("a", ([1],)).text_to_rows("a"), "Use an unnest node"),
    ],
)
def test_mistakes_show_before_a_run(frame, message):
    [problem] = frame.check()
    assert message in problem.message


def test_spaces_in_a_row_are_one_separator_when_parts_are_trimmed(engine):
    people = table("name", (" Ann \xa0Lee ",))
    assert rows(people.split_column("name", separator=" "), engine) == [("Ann", "Lee")]
    assert rows(people.text_to_rows("name", separator=" "), engine) == [("Ann",), ("Lee",)]
    untrimmed = people.split_column("name", separator=" ", trim=False)
    assert rows(untrimmed, engine) == [("", "Ann", "\xa0Lee", "")]
