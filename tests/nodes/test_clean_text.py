"""Cleaning text, and removing blank rows and columns."""

import pytest

import headrace as hr
from tests.tables import assert_engines_agree, rows, table


@pytest.mark.parametrize(
    ("settings", "text", "cleaned"),
    [
        ({}, "\u3000 a  b\xa0\n", "a  b"),
        ({}, "  ", ""),
        ({"empty_to_null": True}, "  ", None),
        ({"spaces": "collapse"}, " a \t\r\n b\u2009c ", "a b c"),
        ({"spaces": "collapse", "trim": False}, "  a  ", " a "),
        ({"spaces": "remove"}, "1\u202f234 567", "1234567"),
        ({"case": "upper"}, "café", "CAFÉ"),
        ({"case": "lower"}, "CAFÉ", "café"),
        ({"case": "title"}, "anne-MARIE lee", "Anne-Marie Lee"),
        ({"remove_letters": True}, "Te\u0301l 京都 12", "12"),
        ({"remove_digits": True}, "a1٣b", "ab"),
        ({"remove_punctuation": True, "spaces": "collapse"}, "«a» - b_c €5+", "a bc 5"),
        ({"remove_control": True}, "\ufeffa\0\x07\u200b\xadb\tc\u200dd", "ab\tc\u200dd"),
        ({"remove_characters": "^a-c]\\[:&&é"}, "^abc-]\\[:&é!", "b!"),
        ({"remove_digits": True, "empty_to_null": True}, " 12 ", None),
    ],
)
def test_text_is_cleaned_and_null_stays(settings, text, cleaned, engine):
    frame = table("text n", (text, 1), (None, 2)).clean_text(**settings)
    assert rows(frame, engine) == [(cleaned, 1), (None, 2)]


@pytest.mark.parametrize("what", ["control", "punctuation", "digits", "letters"])
def test_engines_agree_on_what_is_a_letter_or_a_sign(what):
    codes = [*range(0x600), *range(0x2000, 0x20C0), *range(0x3041, 0x3100), 0x1F600]
    frame = hr.from_dict({"text": [chr(code) for code in codes]})
    result = assert_engines_agree(frame.clean_text(**{f"remove_{what}": True}))
    assert 10 < (result["text"] == "").sum() < len(codes)


def test_only_listed_columns_change_and_they_must_be_text(engine):
    frame = table("a b n none", (" a", " b", 1, None))
    assert rows(frame.clean_text("b", "none"), engine) == [(" a", "b", 1, None)]
    assert '"n" is int, not text' in frame.clean_text("n").check()[0].message
    assert frame.select("n").clean_text().check()[0].severity == "warning"


BLANKS = table("a gap n", ("x", " ", None), (" ", None, None), (None, "", 0))


def test_only_wholly_blank_rows_and_columns_are_removed(engine):
    assert rows(BLANKS.drop_empty(), engine) == [("x", " ", None), (None, "", 0)]
    assert rows(BLANKS.drop_empty("columns"), engine) == [("x", None), (" ", None), (None, 0)]
    assert rows(BLANKS.drop_empty("both"), engine) == [("x", None), (None, 0)]


def test_a_table_without_values_keeps_its_columns(engine):
    assert BLANKS.limit(0).drop_empty("both").collect(engine).shape == (0, 3)
