import pytest

from headrace.formula import Parameters, syntax_error
from headrace.formula.rewriting import with_columns_renamed


@pytest.mark.parametrize(
    ("old", "formula", "expected"),
    [
        ("a", "a+ab * [a] -- a", "x+ab * x -- a"),
        (
            "a",
            "a = 'a' or a = \"a\" /* a */ or A = ${a}",
            "x = 'a' or x = \"a\" /* a */ or A = ${a}",
        ),
        ("a", "case a when a then a else not a end", "case x when x then x else not x end"),
        ("year", "year(year) + year", "year(x) + x"),
        ("date", "date > date '2026-01-01'", "x > date '2026-01-01'"),
        ("date", "cast(date as date) = date::date", "cast(x as date) = x::date"),
        ("day", "day + interval 1 day - interval '2' day", "x + interval 1 day - interval '2' day"),
        ("interval", "d + interval 1 day + interval", "d + interval 1 day + x"),
        ("a]b", "[a]]b] + 1", "x + 1"),
        ("a", "a = 'a", "a = 'a"),
    ],
)
def test_only_columns_are_renamed(old, formula, expected):
    assert with_columns_renamed(formula, lambda name: "x" if name == old else name) == expected


@pytest.mark.parametrize(("new", "written"), [("net price", "[net price]"), ("end", "[end]")])
def test_new_name_gets_brackets_if_it_needs_them(new, written):
    assert with_columns_renamed("a + 1", lambda _: new) == f"{written} + 1"


@pytest.mark.parametrize(
    "formula",
    [
        "a + interval 1 month > date '2026-01-01'",
        "a + 1 - interval '2 days'",
        "upper(a) || [b c] like 'x%' and d between 1 and 2",
        "case when a then b else cast(c as decimal(9,2)) end",
    ],
)
def test_sound_formula_has_no_syntax_error_whatever_its_columns(formula):
    assert syntax_error(formula, Parameters()) is None
