import datetime as dt
import random

import pytest

import headrace as hr
from tests.tables import rows, table


def dates(given, engine, type="date", **settings):
    frame = hr.from_dict({"at": given}, types={"at": type}).date_spine("at", **settings)
    return frame.cast({"at": "string"}).collect(engine)["at"].to_list()


def test_added_rows_are_empty_and_all_others_stay(engine):
    sales = table(
        "day n", ("2024-03-01", 1), (None, 2), ("2024-02-28", 3), ("2024-03-01", 4), day="date"
    )
    assert rows(sales.date_spine("day", flag_column="added").cast({"day": "string"}), engine) == [
        ("2024-02-28", 3, False),
        ("2024-02-29", None, True),
        ("2024-03-01", 1, False),
        ("2024-03-01", 4, False),
        (None, 2, False),
    ]


@pytest.mark.parametrize(
    ("first", "last", "settings", "added"),
    [
        ("1969-12-28", "1970-01-12", {"unit": "week"}, ["1969-12-29", "1970-01-05"]),
        ("2026-01-04", "2026-01-18", {"unit": "week", "dated": "end"}, ["2026-01-11"]),
        ("2024-01-31", "2024-04-01", {"unit": "month"}, ["2024-02-01", "2024-03-01"]),
        ("2024-01-31", "2024-03-31", {"unit": "month", "dated": "end"}, ["2024-02-29"]),
        ("2025-12-31", "2026-04-01", {"unit": "quarter"}, ["2026-01-01"]),
        ("2023-12-31", "2025-01-01", {"unit": "year"}, ["2024-01-01"]),
        ("2026-01-01", "2026-01-11", {"every": 3}, ["2026-01-04", "2026-01-07"]),
    ],
)
def test_a_period_is_missing_if_no_row_falls_in_it(first, last, settings, added, engine):
    assert dates([last, first], engine, **settings) == [first, *added, last]


def test_bounds_add_rows_and_remove_none(engine):
    bounds = {"start": "2026-01-03", "end": "2026-01-05"}
    inside = ["2026-01-03", "2026-01-04", "2026-01-05"]
    given = ["2026-01-01", "2026-01-04", "2026-01-09"]
    assert dates(given, engine, **bounds) == [given[0], *inside, given[-1]]
    assert dates([], engine, **bounds) == inside
    assert dates(given, engine, start="2027-01-01") == given
    assert dates([], engine) == []
    assert rows(table("at", (None,)).date_spine("at"), engine) == [(None,)]


def test_added_rows_are_empty_in_lists_and_structs_too(engine):
    frame = table("day _slot *", (dt.date(2026, 1, 1), [1], {"a": 1})).date_spine(
        "day", end="2026-01-02"
    )
    assert rows(frame, engine)[1] == (dt.date(2026, 1, 2), None, None)


def test_hours_are_elapsed_and_days_follow_the_clock(engine):
    night = ["2024-10-27 01:59", "2024-10-27 03:00"]
    hours = dates(night, engine, "datetime(Europe/Rome)", unit="hour")
    assert hours[1:-1] == ["2024-10-27 02:00:00+02:00", "2024-10-27 02:00:00+01:00"]
    # That 4 November had no midnight.
    days = dates(["2018-11-04 12:00", "2018-11-06 00:00"], engine, "datetime(America/Sao_Paulo)")
    assert days[1:-1] == ["2018-11-05 00:00:00-02:00"]
    readings = ["2026-01-01 10:00", "2026-01-01 10:31"]
    quarters = dates(readings, engine, "datetime", unit="minute", every=15)
    assert quarters[1:-1] == ["2026-01-01 10:15:00"]


@pytest.mark.parametrize("own_range", [False, True])
def test_every_group_is_complete_and_null_is_a_group(own_range, engine):
    dice, days = random.Random(1), [dt.date(2026, 1, 1) + dt.timedelta(n) for n in range(40)]
    given = [(dice.choice(["a", "b", None]), dice.choice(days)) for _ in range(25)]
    expected = []
    for shop in ("a", "b", None):
        seen = [day for own, day in given if own == shop or not own_range]
        for day in (day for day in days if min(seen) <= day <= max(seen)):
            expected += [(shop, day)] * max(given.count((shop, day)), 1)
    frame = table("shop day", *given).date_spine("day", partition_by="shop", own_range=own_range)
    assert rows(frame, engine) == expected


def test_too_many_rows_are_refused_before_they_are_made(engine):
    with pytest.raises(hr.HeadraceError, match=r"date_spine.*add \d{12} rows, and the limit is"):
        dates(["2026-01-01", "9999-12-31"], engine, "datetime", unit="second")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"column": "text"}, '"text" is string, so it has no days'),
        ({"column": "day", "unit": "hour"}, "type to datetime"),
        ({"column": "day", "dated": "end"}, "a day has no last day"),
        ({"column": "day", "start": "soon"}, 'cannot read "soon" as date'),
        ({"column": "day", "start": "2026-02-01", "end": "2026-01-01"}, "is after the end"),
        ({"column": "day", "flag_column": "text"}, 'named "text" already'),
    ],
)
def test_mistakes_show_before_a_run(settings, message):
    [problem] = table("day text", (dt.date(2026, 1, 1), "a")).date_spine(**settings).check()
    assert message in problem.message
