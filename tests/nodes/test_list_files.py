import datetime as dt
import os
from pathlib import Path

import pytest

import headrace as hr
from headrace.formats import listing


@pytest.fixture(autouse=True)
def tree():
    for name in ("b [1].CSV", "a.txt", ".hidden", "~$lock.xlsx", "x/c.csv", "x/y/d.csv"):
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_text("abc")
    Path("in/x/loop").symlink_to("..")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["a.txt", "b [1].CSV"]),
        ({"patterns": "*[1].csv"}, ["b [1].CSV"]),
        ({"patterns": ["*.csv"], "recursive": True}, ["b [1].CSV", "x/c.csv", "x/y/d.csv"]),
        ({"patterns": "?.csv", "recursive": True, "max_depth": 1}, ["x/c.csv"]),
        ({"include": "folders", "recursive": True}, ["x", "x/loop", "x/y"]),
        ({"include_hidden": True}, [".hidden", "a.txt", "b [1].CSV", "~$lock.xlsx"]),
        ({"patterns": "*.pdf"}, []),
    ],
)
def test_which_files_are_listed(settings, expected):
    assert hr.list_files("in", **settings).collect()["relative_path"].to_list() == expected


def test_what_is_told_of_a_file(engine):
    os.utime("in/b [1].CSV", (0, 86_400))
    path, day = str(Path("in/b [1].CSV").resolve()), dt.datetime(1970, 1, 2, tzinfo=dt.UTC)
    row = hr.list_files("in").collect(engine).row(1)
    assert row == ("b [1].CSV", "csv", "b [1].CSV", path, False, 3, day)


def test_folder_that_is_missing_or_too_large(monkeypatch):
    with pytest.raises(hr.HeadraceError, match="there is no folder"):
        hr.list_files("in/a.txt").collect()
    monkeypatch.setattr(listing, "MAX_ENTRIES", 2)
    with pytest.raises(hr.HeadraceError, match="more than 2 files and folders"):
        hr.list_files("in").collect()
