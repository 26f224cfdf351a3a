"""Small tables, awkward values, and comparing results."""

import datetime as dt
import math
from decimal import Decimal
from zoneinfo import ZoneInfo

import headrace as hr

NAN, INF = math.nan, math.inf
ROME = ZoneInfo("Europe/Rome")

AWKWARD = {
    "int": [0, 1, -1, 2, -7, 12, 60, None],
    "float": [0.0, 0.35, -2.5, 2.675, 1e-5, 1.5e20, NAN, INF, -INF, None],
    "decimal(9,2)": [Decimal(d) for d in ("0", "1.25", "-2.50", "0.05", "9999999.99")] + [None],
    "string": [
        "",
        " ",
        "a",
        "A",
        "ab ab",
        "é'\"\\%_",
        " 12 ",
        "-2.5",
        "京都😀",
        "x\ny",
        "true",
        None,
    ],
    "bool": [True, False, None],
    "date": [dt.date(2024, 2, 29), dt.date(1969, 12, 31), dt.date(2027, 1, 3), None],
    "datetime": [
        dt.datetime(2024, 3, 31, 2, 30),
        dt.datetime(2024, 10, 27, 2, 30, 0, 500),
        dt.datetime(1969, 12, 31, 23, 59, 59, 999999),
        None,
    ],
    "datetime(Europe/Rome)": [
        dt.datetime(2024, 10, 27, 2, 30, tzinfo=ROME),
        dt.datetime(2024, 10, 27, 2, 30, tzinfo=ROME, fold=1),
        dt.datetime(2024, 3, 30, 2, 30, tzinfo=ROME),
        dt.datetime(2025, 1, 1, 0, 15, tzinfo=ROME),
        None,
    ],
    "time": [dt.time(0), dt.time(23, 59, 59, 250000), None],
    "duration": [dt.timedelta(0), dt.timedelta(days=-1, seconds=1.5), dt.timedelta(hours=36), None],
}


def table(names, *rows, **types):
    """A frame from column names with spaces between them, and a tuple for each row."""
    return hr.from_dict(
        {n: [row[at] for row in rows] for at, n in enumerate(names.split())}, types=types
    )


def rows(frame, engine):
    return frame.collect(engine).rows()


def same(a, b):
    """Equal in value and in type. NaN is itself, and floats may differ in their last digits."""
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, float) and isinstance(b, float):
        return (math.isnan(a) and math.isnan(b)) or math.isclose(a, b, rel_tol=1e-11, abs_tol=1e-13)
    return type(a) is type(b) and a == b


def assert_engines_agree(frame, engines=("polars", "duckdb")):
    """They give the same rows and types, or all refuse."""
    outcomes = []
    for engine in engines:
        try:
            outcomes.append(frame.collect(engine))
        except hr.HeadraceError as error:
            outcomes.append(error)
    first, *others = outcomes
    for other in others:
        assert type(first) is type(other), [o for o in outcomes if isinstance(o, Exception)]
        if not isinstance(first, hr.HeadraceError):
            assert (first.schema, first.height) == (other.schema, other.height), outcomes
            pairs = {a.name: (a.to_list(), b.to_list()) for a, b in zip(first, other, strict=True)}
            differences = {name: pair for name, pair in pairs.items() if not same(*pair)}
            assert not differences, differences
    return first
