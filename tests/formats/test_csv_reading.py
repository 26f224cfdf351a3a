import datetime as dt
import gzip
import re
from pathlib import Path

import polars as pl
import pytest

import headrace as hr
from tests.tables import INF, same

CLEAN = (
    'id,name,zip,day,amount\n1,Zoë,01234,2026-01-31,1234.5\n2,"Lee, Jo",90210,2026-02-01,-7.25\n'
)
ROWS = [
    (1, "Zoë", "01234", dt.date(2026, 1, 31), 1234.5),
    (2, "Lee, Jo", "90210", dt.date(2026, 2, 1), -7.25),
]
GERMAN = (
    "id;name;zip;day;amount\n1;Zoë;01234;31.01.2026;1.234,5\n2;Lee, Jo;90210;01.02.2026;-7,25\n"
)
# More rows than detection samples.
MANY = "a,b\n" + "1,2\n" * 300


def read(data, **settings):
    Path("data.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    return hr.read_file("data.csv", **settings).collect()


def column(*cells, **settings):
    return read("n;x\n" + "".join(f"1;{cell}\n" for cell in cells), **settings)["x"].to_list()


SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "cp1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.rstrip(),
    "ctrl-z": CLEAN + "\x1a",
    "filled with nuls": CLEAN.encode("cp1252").rstrip() + bytes(500),
    "gzipped under a plain name": gzip.compress(CLEAN.encode()),
    "empty lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "rows of separators": CLEAN.replace("\n", "\n,,,,\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "german": GERMAN,
    "tabs": GERMAN.replace(";", "\t"),
    "pipes": GERMAN.replace(";", "|"),
    "sep line": "sep=;\n" + GERMAN,
    "all quoted": re.sub(r"[^;\n]+", r'"\g<0>"', GERMAN),
    "spaced": re.sub(",(?! )", ", ", CLEAN),
    "spaced but for quotes": re.sub(',(?![ "])', ", ", CLEAN),
    "american": CLEAN.replace("2026-01-31,1234.5", '1/31/2026,"1,234.50"').replace(
        "2026-02-01", "2/1/2026"
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_file_as_people_save_it(form):
    result = read(SAVED[form])
    assert result.columns == ["id", "name", "zip", "day", "amount"]
    assert same(result.rows(), ROWS)


def test_title_is_left_out_with_a_warning_until_pinned():
    text = "Sales report\n\n" + CLEAN
    with pytest.warns(hr.HeadraceWarning, match="(?s)header was found on line 3.*skip_rows to 2"):
        assert read(text).rows() == ROWS
    assert read(text, skip_rows=2).rows() == ROWS


def test_title_and_footer_around_one_row():
    with pytest.warns(hr.HeadraceWarning, match="header was found on line 2"):
        assert read("Title\na,b\n1,2\nPage 1\n", skip_footer=1).rows() == [(1, 2)]


def test_total_row_is_kept_with_a_warning_until_skipped():
    text = CLEAN + "\nTotal,,,,1227.25\n\n"
    with pytest.warns(hr.HeadraceWarning, match='(?s)starts with "Total".*skip_footer to 1'):
        assert read(text).height == 3
    assert read(text, skip_footer=1).rows() == ROWS


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["007", "12"], ["007", "12"]),
        (["9223372036854775807"], [2**63 - 1]),
        (["9223372036854775808"], ["9223372036854775808"]),
        (["0.5", "12345678901234567"], ["0.5", "12345678901234567"]),
        (["+4930123456"], ["+4930123456"]),
        (["2310009E13"], ["2310009E13"]),
        (["NA", "DE"], ["NA", "DE"]),
        ([" 12 ", "", "  "], [12, None, None]),
        (["1,5", "2"], [1.5, 2.0]),
        (["1.5", "Infinity", "-inf"], [1.5, INF, -INF]),
        (["TRUE", "false"], [True, False]),
        (["01/02/2026", "13/02/2026"], [dt.date(2026, 2, 1), dt.date(2026, 2, 13)]),
        (['="007"', '=""'], ["007", ""]),
        (["3rd April 2026", "Fri, May 1, 2026"], [dt.date(2026, 4, 3), dt.date(2026, 5, 1)]),
        (["3/4/26", "12/25/26"], [dt.date(2026, 3, 4), dt.date(2026, 12, 25)]),
        (["03.04.26", "13.04.26", "30.04.26"], [dt.date(2026, 4, day) for day in (3, 13, 30)]),
        (["25/04/99"], [dt.date(1999, 4, 25)]),
        (["2026 Mar 14 01:00:00 PM"], [dt.datetime(2026, 3, 14, 13)]),
        (["03APR2026"], [dt.date(2026, 4, 3)]),
        (["13. 1. 2026"], [dt.date(2026, 1, 13)]),
        (
            ["1/13/2026", "1/14/2026 3:04"],
            [dt.datetime(2026, 1, 13), dt.datetime(2026, 1, 14, 3, 4)],
        ),
        (["2026-01-31 09:30:00+01"], [dt.datetime(2026, 1, 31, 8, 30, tzinfo=dt.UTC)]),
        (["2026-01-31 09:30:00 UTC"], [dt.datetime(2026, 1, 31, 9, 30, tzinfo=dt.UTC)]),
        (["2:30 PM"], [dt.time(14, 30)]),
        (["2:30"], ["2:30"]),
        (["2026-01-31 09:30"], [dt.datetime(2026, 1, 31, 9, 30)]),
        (["2026-01-31T09:30:00+01:00"], [dt.datetime(2026, 1, 31, 8, 30, tzinfo=dt.UTC)]),
        (['5" pipe', '"two\nlines"'], ['5" pipe', "two\nlines"]),
    ],
)
def test_no_value_is_lost_to_its_type(cells, expected):
    assert same(column(*cells), expected)


@pytest.mark.parametrize(
    ("last", "expected"),
    [("2.75", [2.0, 2.75]), ("007", ["2", "007"]), ("9" * 19, ["2", "9" * 19]), ('""', [2, None])],
)
def test_late_value_decides_the_type(last, expected):
    assert same(read(f"{MANY}1,{last}\n")["b"].to_list()[-2:], expected)


@pytest.mark.parametrize(
    ("usual", "last"), [("2", "x"), ("2", "NA\n1,x"), ("2024-02-29", "2026-02-29")]
)
def test_late_text_makes_the_column_text_and_is_named(usual, last):
    value = last.rpartition(",")[2]
    with pytest.warns(hr.HeadraceWarning, match=f'"b" is text, because it holds "{value}" among'):
        assert read("a,b\n" + f"1,{usual}\n" * 300 + f"1,{last}\n")["b"][-1] == value


def test_late_accent_decides_the_encoding():
    assert read(("a,b\n" + "x,1\n" * 99_999 + "é,2\n").encode("cp1252"))["a"][-1] == "é"


def test_values_of_several_lines_are_whole_in_a_file_of_many_blocks():
    rows = [(n, f'one\n"two", {n}\nthree') for n in range(100_000)]
    pl.DataFrame(rows, ["n", "text"], orient="row").write_csv("data.csv")
    assert hr.read_file("data.csv").collect().rows() == rows


@pytest.mark.parametrize(
    ("cells", "warning", "setting", "expected"),
    [
        (
            ["01/02/2026"],
            '"x" stays text: "01/02/2026" could be day first or month first\n  Set date_order',
            {"date_order": "month_first"},
            [dt.date(2026, 1, 2)],
        ),
        (["1", "1.234"], '"1.234" could have a decimal mark', {"decimal_mark": ","}, [1, 1234]),
        (["1", "NA"], 'holds "NA"\n.* null_values', {"null_values": "NA"}, [1, None]),
        (["1", "(7.25)"], r'holds "\(7.25\)"', {"text_columns": "x"}, ["1", "(7.25)"]),
        (["1", "7.25-"], 'holds "7.25-"', {"text_columns": "x"}, ["1", "7.25-"]),
        (["$12", "$3"], r'holds "\$12"', {"infer_types": False}, ["$12", "$3"]),
    ],
)
def test_doubtful_column_stays_text_until_a_setting_decides(cells, warning, setting, expected):
    with pytest.warns(hr.HeadraceWarning, match=warning):
        assert column(*cells) == cells
    assert same(column(*cells, **setting), expected)


@pytest.mark.parametrize("text", ["a,\nx,1\ny,2\n", "a,b,,\nx,p,,see\ny,q,,also\n"])
def test_header_with_fewer_names_than_its_rows_is_no_title(text):
    with pytest.warns(hr.HeadraceWarning, match="has no name in the header"):
        assert read(text)["a"].to_list() == ["x", "y"]


def test_every_column_gets_a_name_of_its_own():
    with pytest.warns(hr.HeadraceWarning, match="again in column 2|column 3 has no name"):
        assert read("a,a,,A,*\n1,2,3,4,5\n").columns == ["a", "a_2", "column_3", "A", "*"]


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("a,b\n", {}, {"a": [], "b": []}),
        ("a,b\n1\n2,3\n", {}, {"a": [1, 2], "b": [None, 3]}),
        (
            "a;b;c\nx;1,5\ny;2,5\nz;3,5;w\n",
            {},
            {"a": [*"xyz"], "b": [1.5, 2.5, 3.5], "c": [None, None, "w"]},
        ),
        ("1,5;2,5\n", {"has_header": False}, {"column_1": [1.5], "column_2": [2.5]}),
        ("a,b\n1,2;3\n4,5;6\n", {}, {"a": [1, 4], "b": ["2;3", "5;6"]}),
        ("a\n1,5\n2\n", {}, {"a": [1.5, 2.0]}),
        ("Name:,Age\nAnn,1\n", {}, {"Name:": ["Ann"], "Age": [1]}),
        ("# of items\nNA\n1\n", {"null_values": "NA"}, {"# of items": [None, 1]}),
        ("a,b\nx,y\nMary Jane,\n", {}, {"a": ["x", "Mary Jane"], "b": ["y", None]}),
        ("speed,per day\n25000,30000\n", {}, {"speed": [25000], "per day": [30000]}),
        ("a,2026-01-31\nx,1\n", {}, {"a": ["x"], "2026-01-31": [1]}),
        ("a,b\n1,x\0y\n2,z\n", {}, {"a": [1, 2], "b": ["x\0y", "z"]}),
        ("a\n1\n\n2\n\n", {}, {"a": [1, None, 2]}),
        ("1,2\n", {"has_header": False}, {"column_1": [1], "column_2": [2]}),
        ("\ufeffa,b\n1,2\n", {"encoding": "UTF8"}, {"a": [1], "b": [2]}),
        ("a,b\nМир,2\n".encode("cp1251"), {"encoding": "cp1251"}, {"a": ["Мир"], "b": [2]}),
        ("a\tb\n1\t2\n", {"separator": r"\t"}, {"a": [1], "b": [2]}),
        ('a,b\n"x,2\n', {"quote": ""}, {"a": ['"x'], "b": [2]}),
    ],
)
def test_shapes_and_settings(text, settings, expected):
    assert read(text, **settings).to_dict(as_series=False) == expected


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("\n", {}, "data.csv is empty"),
        (b"\x00\x01\x02PK\xff", {}, "data.csv is not a text file"),
        (MANY + "1,2,3\n", {}, "line 302: 3 fields, but the table has 2 columns: 1,2,3"),
        (MANY + '1,"x\n2,y\n', {}, "line 302: a quote opens a value but does not close it"),
        ('a,b\n1,"x\n2,y\n', {}, "line 2: a quote opens a value but does not close it"),
        ('a;b\n1;"x"y;z\n', {}, "line 2: a quote opens a value but does not close it"),
        (b"a,b\n" + "é,1\n".encode() * 99_999 + b"\xe9,2\n", {}, "as utf-8: line 100001 has bytes"),
        (CLEAN, {"encoding": "zip"}, 'unknown encoding "zip"'),
        ("," * 20_000 + "a\n", {}, "more than 20,000 columns"),
        ("name\nAnn\nLee, Jo\nBo\n", {"separator": ","}, "line 3: 2 fields"),
        (CLEAN, {"encoding": "ascii"}, "cannot read data.csv as ascii"),
        (CLEAN, {"separator": '"'}, "cannot be both the separator and the quote"),
        (CLEAN, {"text_columns": "zipp"}, 'Did you mean "zip"'),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_unreadable_file_names_the_cause(text, settings, message):
    with pytest.raises(hr.HeadraceError, match=message):
        read(text, **settings)


def test_what_was_remembered_goes_when_the_file_changes():
    assert read("a,b\n1,2\n").rows() == hr.read_file("data.csv").collect().rows() == [(1, 2)]
    assert read("a;b\n1;xy\n").rows() == [(1, "xy")]


def test_a_late_value_counts_in_a_file_of_thousands_of_columns():
    header = ",".join(f"c{at}" for at in range(2100))
    table = read(f"{header}\n" + ("1," * 2099 + "1\n") * 101 + "1," * 2099 + "1.5\n")
    assert table.row(-1)[-2:] == (1, 1.5)
    assert table["c0"].dtype.is_integer()
