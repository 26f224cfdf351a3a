"""Every reading that a column may get, by a name that can be remembered."""

from functools import cache, partial

import polars as pl

from headrace.errors import HeadraceError
from headrace.formats.cells.dates import dates, dates_on_request
from headrace.formats.cells.numbers import amounts, numbers
from headrace.formats.cells.reading import Reading, as_cast, trimmed
from headrace.plan.types import BINARY, BOOL, NULL, STRING, Type, parse_type
from headrace.plan.values import FALSE_WORDS, TRUE_WORDS

_BOOL = "(?i:true|false)"


def _unguarded(name: str) -> pl.Expr:
    return trimmed(name).str.extract('^="(.*)"$')


@cache
def readings() -> dict[str, Reading]:
    """Those that are tried unasked, the most specific first."""
    return {
        "empty": Reading(NULL, "", lambda _: pl.lit(None, pl.String), proof=""),
        **numbers(),
        **dates(),
        "bool": Reading(BOOL, _BOOL, partial(as_cast, BOOL, None), proof="true|false|TRUE|FALSE"),
        # How exports keep a spreadsheet from taking a code for a number.
        "guarded": Reading(STRING, '="[^"]*"', _unguarded),
    }


@cache
def readings_of(type: Type) -> dict[str, Reading]:
    """Those of a type that the user has given a column. Some would be too bold otherwise."""
    if type.is_nested or type == BINARY:
        raise HeadraceError(f"cells cannot be read as {type}", about=str(type))
    if type == BOOL:
        words = f"(?i:{'|'.join(TRUE_WORDS + FALSE_WORDS)})"
        more = {"words": Reading(BOOL, words, partial(as_cast, BOOL, None))}
    else:
        more = amounts(type) if type.is_number else dates_on_request(type)
    usual = {name: reading for name, reading in readings().items() if reading.type == type}
    return usual | {f"{type}|{name}": reading for name, reading in more.items()}


def reading_named(name: str) -> Reading:
    return readings().get(name) or readings_of(parse_type(name.partition("|")[0]))[name]
