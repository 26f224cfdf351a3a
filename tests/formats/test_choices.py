"""Every doubt about a text file has a button that settles it."""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import pytest

import headrace as hr
from tests.formats.settling import described, settled
from tests.tables import same

QUARTERS = {"Region": ["N"], "2025 Q1": [1], "2025 Q2": [2], "2026 Q1": [3]}
APRIL = dt.date(2025, 4, 3)

DOUBTS = {
    "day or month": ("a,b\n03/04/2025,1\n", ["Day first"], {"a": [APRIL], "b": [1]}),
    "short year": ("a,b\n04/03/25,1\n", ["Month first"], {"a": [APRIL], "b": [1]}),
    "mark": ("a;b\n1.234;1\n", ["Decimal comma"], {"a": [1234], "b": [1]}),
    "missing": ("a,b\n1,x\n:,y\n", ["Read : as empty"], {"a": [1, None], "b": ["x", "y"]}),
    "two kinds of missing": (
        "a,b\n1,NA\n-,2\n",
        ["Read - as empty", "Read NA as empty"],
        {"a": [1, None], "b": [None, 2]},
    ),
    "money": ('a\n"$1,200.50"\n(7.25)\n', ["Read as numbers"], {"a": [1200.5, -7.25]}),
    "euros": ("a;b\n1.200 €;1\n", ["Read as numbers", "Decimal comma"], {"a": [1200.0], "b": [1]}),
    "code among numbers": ("a\n1\n2\n3B\n", ["Keep as text"], {"a": ["1", "2", "3B"]}),
    "serial": ("order date,n\n45750,1\n", ["Read as dates"], {"order date": [APRIL], "n": [1]}),
    "serial of an event": ("ordered\n45750\n", ["Read as dates"], {"ordered": [APRIL]}),
    "serial of a start": ("valid_from\n45750\n", ["Read as dates"], {"valid_from": [APRIL]}),
    "date key": ("ship_date\n20250403\n", ["Keep as numbers"], {"ship_date": [20250403]}),
    "title": ("Stock\na,b\n1,2\n", ["Start at line 2"], {"a": [1], "b": [2]}),
    "padded title": (
        "Stock,,\n,,\na,b,c\n1,2,3\n",
        ["Start at line 3"],
        {"a": [1], "b": [2], "c": [3]},
    ),
    "title with a comma": ("Stock, May\na;b\n1;2,5\n", ["Start at line 2"], {"a": [1], "b": [2.5]}),
    "padded title with a comma": (
        "Stock, May;\na;b\n1;2,5\n",
        ["Start at line 2"],
        {"a": [1], "b": [2.5]},
    ),
    "titles with commas": (
        "Stock, May\nBy item, net\na|b\n1|2\n",
        ["Start at line 3"],
        {"a": [1], "b": [2]},
    ),
    "labels": ("Account:;12\nFrom:;2025\na;b\n1;2\n", ["Start at line 3"], {"a": [1], "b": [2]}),
    "titles above years": (
        "Source,Census,\n\nUpdated,2025-01-28,\n\nland,1960,1961,\nFI,1,2,\n",
        ["Start at line 5"],
        {"land": ["FI"], "1960": [1], "1961": [2]},
    ),
    "comments": ("# a, b, c\n" * 300 + "a,b\n1,2\n", ["Start at line 301"], {"a": [1], "b": [2]}),
    "upper header": (
        ",2025,\nRegion,Q1,Q2\nN,1,2\n",
        ["Add line 1 to the header"],
        {"Region": ["N"], "2025 Q1": [1], "2025 Q2": [2]},
    ),
    "lower header": ("Region,2025,,2026\n,Q1,Q2,Q1\nN,1,2,3\n", ["It is header"], QUARTERS),
    "units under a title": (
        "Stock\nitem,weight,price\n,kg,EUR\nnut,2,3\n",
        ["It is header", "Start at line 2"],
        {"item": ["nut"], "weight kg": [2], "price EUR": [3]},
    ),
    "no header": ("1,x\n2,y\n", ["It is data"], {"column_1": [1, 2], "column_2": ["x", "y"]}),
    "numbers as names": ("1,x\n2,y\n", ["It is header"], {"1": [2], "x": ["y"]}),
    "total and remark": (
        "a,b\n1,2\n3,4\nTotal,6\n\nSource: a census\n",
        ["Leave out"],
        {"a": [1, 3], "b": [2, 4]},
    ),
    "a row named total": (
        "a,b\nx,2\nTotal,6\n",
        ["Keep as data"],
        {"a": ["x", "Total"], "b": [2, 6]},
    ),
    "ditto marks": (
        'a,b,c\n1,",2\n3,",4\n',
        ["Quotes mean nothing"],
        {"a": [1, 3], "b": ['"', '"'], "c": [2, 4]},
    ),
    "one column": ("a\nx\ny,z\n", ["It has one column"], {"a": ["x", "y,z"]}),
    "one column of pairs": ("a\nw|x\ny|z\n", ["It has one column"], {"a": ["w|x", "y|z"]}),
    "title as wide as the table": (
        "Stock, May\na,b\n1,2\n",
        ["Start at line 2"],
        {"a": [1], "b": [2]},
    ),
    "title set apart": ("Stock,May\n\na,b\n1,2\n", ["Start at line 3"], {"a": [1], "b": [2]}),
    "one comment": ("# by x, v2\na,b\n1,2\n", ["Start at line 2"], {"a": [1], "b": [2]}),
    "title above one column": ("Stock\n\na\n1\n", ["Start at line 3"], {"a": [1]}),
    "title above one of text": ("All our clients\n\na\nx\n", ["Start at line 3"], {"a": ["x"]}),
    "padded pairs": (
        "Client,Acme,\nMonth,May,\na,b,c\nx,1,2\n",
        ["Start at line 3"],
        {"a": ["x"], "b": [1], "c": [2]},
    ),
    "no title after all": (
        "To:,4 U\nx,y\nz,w\n",
        ["Start at line 1"],
        {"To:": ["x", "z"], "4 U": ["y", "w"]},
    ),
    "century": ("a\n12/25/45\n", ["Read as dates"], {"a": [dt.date(2045, 12, 25)]}),
    "year first or last": (
        "a\n24/12/31\n25/12/31\n26/12/31\n",
        ["Keep as text"],
        {"a": ["24/12/31", "25/12/31", "26/12/31"]},
    ),
    "two separators": (
        "a,b,c;d\nx,y,z;1\n",
        ["Split at semicolons"],
        {"a,b,c": ["x,y,z"], "d": [1]},
    ),
    "a name like a parameter": ("${a}\n$1\n", ["Read as numbers"], {"${a}": [1.0]}),
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_doubt_is_settled_by_its_button(doubt):
    text, labels, expected = DOUBTS[doubt]
    Path("a.csv").write_text(text, encoding="utf-8")
    table = settled("a.csv", *labels)
    assert table.columns == list(expected)
    assert same(table.rows(), list(zip(*expected.values(), strict=True)))


def test_a_warning_with_buttons_is_still_only_a_warning():
    Path("a.csv").write_text("a,b\n03/04/2025,1\n")
    [problem] = described({"path": "a.csv"}).problems
    assert (problem.severity, problem.other_fixes[0].label) == ("warning", "Month first")


def test_another_code_page_is_suspected():
    Path("a.csv").write_text("town,n\nBiałystok,1\n", encoding="cp1250")
    assert "Bia³ystok" in described({"path": "a.csv"}).problems[0].message
    assert settled("a.csv", encoding="cp1250")["town"][0] == "Białystok"


def test_subfolders_are_offered():
    Path("in/2026").mkdir(parents=True)
    Path("in/a.csv").write_text("n\n1\n")
    Path("in/2026/b.csv").write_text("n\n2\n")
    assert settled("in", "Read subfolders too")["n"].to_list() == [2, 1]
    assert settled("in/", "Read *.csv")["n"].to_list() == [1]


def test_pinning_all_that_was_detected_changes_nothing():
    Path("a.csv").write_text("Läger\n\nday;price\n31/01/2026;1,5\n", encoding="cp1252")
    pins = described({"path": "a.csv"}).detected
    assert set(pins) == {
        "format",
        "encoding",
        "separator",
        "skip_rows",
        "date_order",
        "decimal_mark",
    }
    assert settled("a.csv", **pins).rows() == [(dt.date(2026, 1, 31), 1.5)]


@pytest.mark.parametrize(
    ("type", "cells", "expected"),
    [
        ("int", ["007", "12.0", "3-", "1 200 kr"], [7, 12, -3, 1200]),
        ("float", ["7%", "-€0.5", "USD 3"], [0.07, -0.5, 3.0]),
        ("decimal(6,2)", ["1,5", "(1.200,25)"], [Decimal("1.50"), Decimal("-1200.25")]),
        ("bool", ["yes", "N", "1"], [True, False, True]),
        ("date", ["20250403"], [APRIL]),
        ("datetime", ["45750.5"], [dt.datetime(2025, 4, 3, 12)]),
        ("datetime(UTC)", ["2025-04-03 08:00"], [dt.datetime(2025, 4, 3, 8, tzinfo=dt.UTC)]),
        ("time", ["8:30", "17:05:09"], [dt.time(8, 30), dt.time(17, 5, 9)]),
        ("duration", ["30:15", "-0:00:01"], [dt.timedelta(hours=30.25), dt.timedelta(seconds=-1)]),
        ("string", ["1"], ["1"]),
    ],
)
def test_a_given_type_reads_more_spellings(type, cells, expected, engine):
    Path("a.csv").write_text("n;x\n" + "".join(f"1;{cell}\n" for cell in cells), encoding="utf-8")
    frame = hr.read_file("a.csv", types={"x": type}, infer_types=False)
    assert same(frame.collect(engine).rows(), [("1", value) for value in expected])


@pytest.mark.parametrize(
    ("type", "cells", "message"),
    [
        ("int", ["1", "2.5"], 'line 3: column "x" is int, but holds "2.5"'),
        ("int", ["1", "9" * 19], "line 3: column"),
        ("decimal(6,2)", ["1.5", "1.2555"], "line 3: column"),
        ("decimal(3,2)", ["1.5", "12.5"], "line 3: column"),
        ("date", ["2026-01-31", "2026-02-30"], "line 3: column"),
        ("date", ["01/02/2026"], "cannot be date yet.* day first or month first"),
        ("date", ["13/02/2026", "02/14/2026"], "not spelled like the others\n.*Set date_order"),
        ("list", ["1"], "cells cannot be read as list"),
    ],
)
def test_a_given_type_never_changes_a_value(type, cells, message):
    Path("a.csv").write_text("n,x\n" + "".join(f"1,{cell}\n" for cell in cells))
    with pytest.raises(hr.HeadraceError, match=message):
        hr.read_file("a.csv", types={"x": type}).collect()


def test_rows_that_cannot_be_read_go_whole_to_the_rejected_port(engine):
    Path("a.csv").write_text('n,x\n1,"a\nb"\n2,"open\n3,c,d\nn,x\n4,e\n')
    frame = hr.read_file("a.csv", on_error="reject", types={"n": "int"})
    with pytest.warns(hr.HeadraceWarning, match="3 rows were sent to the rejected port"):
        rows, rejected = frame.collect(engine), frame.port("rejected").collect(engine)
    assert rows.rows() == [(1, "a\nb"), (4, "e")]
    assert rejected.drop("sheet").rows() == [
        ("a.csv", 4, "a quote opens a value but does not close it", '2,"open'),
        ("a.csv", 5, "3 fields, but the table has 2 columns", "3,c,d"),
        ("a.csv", 6, 'column "n" is int, but holds "n"', "n,x"),
    ]


def test_the_rejected_port_of_a_sound_file_has_columns_and_no_rows(engine):
    Path("a.csv").write_text("n\n1\n")
    assert hr.read_file("a.csv").port("rejected").collect(engine).shape == (0, 5)


def test_stray_quotes_are_kept_where_the_line_has_the_right_number_of_cells():
    Path("a.csv").write_text(
        'a,b\n"Big" box,"x,y"\n"say "hi" now",5" pipe\n"a \\"b\\", c",6" pipe\n'
    )
    with pytest.warns(hr.HeadraceWarning, match="line 2 has stray quotes"):
        rows = hr.read_file("a.csv").collect().rows()
    assert rows == [('"Big" box', "x,y"), ('say "hi" now', '5" pipe'), ('a "b", c', '6" pipe')]
