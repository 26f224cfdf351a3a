"""How dates and times are spelled."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from headrace.formats.cells.reading import Reading, as_cast, trimmed
from headrace.plan import date_formats, values
from headrace.plan.types import DATE, DATETIME, DURATION, TIME, Type, zoned

_TIMES = (
    " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %I:%M%p",
    ", %H:%M", ", %H:%M:%S", ", %I:%M %p", ", %I:%M:%S %p",
)  # fmt: skip
_REAL_DAY = (
    "[12][0-9]{3}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)"
    "|(?:0[13578]|1[02])-31)|(?:(?:19|20)(?:0[48]|[2468][048]|[13579][26])|2000)-02-29"
)
_WEEKDAY = "(?i:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?),? "
_CLOCK = "(?:[01]?[0-9]|2[0-3]):[0-5][0-9]"
_SECONDS = ":[0-5][0-9](?:[.][0-9]+)?"
# Spreadsheets count days from here, for dates from March 1900 on.
_SERIAL_START = dt.datetime(1899, 12, 30)
_DAY_MILLISECONDS = 86_400_000


def _days() -> dict[str, str | None]:
    """Each format of a date, with the order that it stands for if it has an opposite."""
    days: dict[str, str | None] = dict.fromkeys(("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d-%b-%y"))
    for month in ("%b", "%B"):
        spelled = ("%d M %Y", "%d-M-%Y", "M %d, %Y", "M %d %Y", "%d/M/%Y", "%d. M %Y", "%Y-M-%d")
        days |= dict.fromkeys(format.replace("M", month) for format in spelled)
    days |= dict.fromkeys(("%d %b %y", "%Y %b %d", "%d%b%Y", "%b. %d, %Y", "%d %B, %Y"))
    for year, marks in (("%Y", ("/", ".", "-", ". ")), ("%y", "/.-")):
        for mark in marks:
            days[f"%d{mark}%m{mark}{year}"] = "day_first"
            days[f"%m{mark}%d{mark}{year}"] = "month_first"
    return days


def _first_fitting(type: Type, formats: Sequence[str], name: str) -> pl.Expr:
    return pl.coalesce(as_cast(type, format, name) for format in formats)


def _spelled(day: str, order: str | None, times: Sequence[str]) -> Reading:
    type, formats = DATETIME if any(times) else DATE, [day + time for time in times]
    return Reading(
        type,
        "|".join(map(date_formats.shape, formats)),
        partial(_first_fitting, type, formats),
        choice=("date_order", order) if order else None,
        may_start_with_year=order == "day_first" and "%y" in day,
        start=date_formats.shape(day),
    )


def _in_words(name: str) -> pl.Expr:
    bare = trimmed(name).str.replace(f"^{_WEEKDAY}", "")
    bare = bare.str.replace("([0-9])(?:st|nd|rd|th)(?: of)?", "$1").str.replace(",", "")
    # This parser takes a month's short name for %B too.
    return pl.coalesce(bare.str.to_date(f, strict=False) for f in ("%d %B %Y", "%B %d %Y"))


def _in_utc(name: str) -> pl.Expr:
    text = trimmed(name).str.replace(" ?(?:UTC|GMT)$", "Z").str.replace(" ([+-])", "$1")
    text = text.str.replace("([+-][0-9]{2})$", "$1:00")
    return text.map_batches(
        lambda texts: (
            texts.to_frame("text").select(as_cast(zoned("UTC"), None, "text")).to_series()
        ),
        pl.Datetime("us", "UTC"),
        is_elementwise=True,
    )


def dates() -> dict[str, Reading]:
    def iso_day(name: str) -> pl.Expr:
        return pl.col(name).str.to_date("%Y-%m-%d", strict=False)

    found = {"date": Reading(DATE, values.DATE_SHAPE, iso_day, native=True, proof=_REAL_DAY)}
    days = _days()
    found |= {day: _spelled(day, order, [""]) for day, order in days.items()}
    proof = f"(?:{_REAL_DAY})(?:[T ]{values.TIME_SHAPE})?"
    found["datetime"] = replace(_cast(DATETIME, values.DATETIME_SHAPE), proof=proof)
    for day, order in days.items():
        found |= {day + time: _spelled(day, order, [time]) for time in _TIMES}
        # Spreadsheets leave out seconds that are zero, and midnight.
        found[f"{day} …"] = _spelled(day, order, ["", *_TIMES])
    moment, day = f"{values.DATE_SHAPE}[T ]{values.TIME_SHAPE}", "[0-3]?[0-9](?:st|nd|rd|th)?"
    month = "(?:%s)" % "|".join(date_formats.shape(code) for code in ("%B", "%b"))  # noqa: UP031
    in_words = f"(?:{_WEEKDAY})?(?:{day}(?: of)? {month}|{month} {day}),? [0-9]{{4}}"
    offset = f" ?(?:{values.OFFSET_SHAPE}|UTC|GMT|[+-](?:0[0-9]|1[0-4]))"
    return found | {
        "date in words": Reading(DATE, in_words, _in_words),
        "datetime(UTC)": _cast(zoned("UTC"), f"{moment}(?:{values.OFFSET_SHAPE})"),
        "datetime(UTC) …": Reading(zoned("UTC"), moment + offset, _in_utc),
        "time": _cast(TIME, _CLOCK + _SECONDS),
        **{
            format: Reading(TIME, date_formats.shape(format), partial(as_cast, TIME, format))
            for format in ("%I:%M %p", "%I:%M:%S %p")
        },
    }


def _cast(type: Type, shape: str) -> Reading:
    return Reading(type, shape, partial(as_cast, type, None))


def _from_serial(type: Type, name: str) -> pl.Expr:
    days = trimmed(name).str.replace(",", ".").cast(pl.Float64, strict=False)
    since = pl.duration(milliseconds=(days * _DAY_MILLISECONDS).round().cast(pl.Int64))
    moment = (pl.lit(_SERIAL_START) + since).cast(pl.Datetime("us"))
    return moment.dt.date() if type == DATE else moment


def _as_duration(name: str) -> pl.Expr:
    parts = trimmed(name).str.strip_prefix("-").str.split(":")
    hours, minutes, seconds = (
        parts.list.get(at, null_on_oob=True).cast(pl.Float64, strict=False) for at in range(3)
    )
    micros = (hours * 3600 + minutes * 60) * 1e6 + (seconds.fill_null(0) * 1e6).round()
    sign = pl.when(trimmed(name).str.starts_with("-")).then(-1).otherwise(1)
    return (micros.cast(pl.Int64, strict=False) * sign).cast(pl.Duration("us"))


def dates_on_request(type: Type) -> dict[str, Reading]:
    """Spellings that could as well be numbers or codes, unless the user names the type."""
    if type == TIME:
        return {"clock": _cast(TIME, f"{_CLOCK}(?:{_SECONDS})?")}
    if type == DURATION:
        return {"hours": Reading(type, f"-?[0-9]{{1,6}}:[0-5][0-9](?:{_SECONDS})?", _as_duration)}
    if type.zone:
        return {"zoned": _cast(type, f"{values.DATETIME_SHAPE}(?:{values.OFFSET_SHAPE})?")}
    if type == DATETIME:
        fraction, compact = "(?:[.,][0-9]+)?", "%Y%m%d%H%M%S"
    else:
        fraction, compact = "(?:[.,]0+)?", "%Y%m%d"
    return {
        "compact": Reading(type, date_formats.shape(compact), partial(as_cast, type, compact)),
        "serial": Reading(type, f"[1-9][0-9]{{4}}{fraction}", partial(_from_serial, type)),
    }
