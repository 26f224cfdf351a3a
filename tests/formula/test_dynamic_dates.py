import datetime as dt

import pytest

import headrace as hr
from headrace.formula import Parameters

CLOCK = Parameters(now=dt.datetime(2024, 3, 31, 0, 30))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("${today}", "2024-03-31"),
        ("${now}", "2024-03-31 00:30:00"),
        ("sales-${today-1d:%Y%m%d}.csv", "sales-20240330.csv"),
        ("${today-1mo}", "2024-02-29"),
        ("${ today - 1mo + 1y }", "2025-02-28"),
        ("${today+2w}", "2024-04-14"),
        ("${now-45min:%d %H:%M}", "30 23:45"),
        ("${today+6h}", "2024-03-31 06:00:00"),
        ("$${today} costs $5", "${today} costs $5"),
    ],
)
def test_offsets_and_formats(text, expected):
    assert CLOCK.fill(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("${today-1m}", 'unknown offset unit "m"'),
        ("${today+9000y}", "outside the years 1 to 9999"),
        ("${today:%Q}", "has an unknown code"),
        ("${todya}", 'Did you mean "today"'),
        ("${}", "is not a parameter"),
    ],
)
def test_bad_reference(text, message):
    with pytest.raises(hr.HeadraceError, match=message):
        CLOCK.fill(text)
