"""Reading what was typed into a cell. Unlike a cast, it never rounds."""

import math
import re
import struct
from decimal import Decimal
from typing import Any

import polars as pl

from headrace.engines.frames import type_of
from headrace.errors import HeadraceError, check_unicode, shortened
from headrace.plan.types import Type
from headrace.plan.values import SPACES, read_value

Cell = str | None

_INT_BITS: dict[type, int] = {pl.Int8: 8, pl.Int16: 16, pl.Int32: 32}
_EXAMPLES = {"bool": "true or false", "date": "2026-01-31", "datetime": "2026-01-31 09:30:00"}


def is_typable(type: Type) -> bool:
    return not type.is_nested and type.kind != "binary"


def value_of(text: Cell, dtype: pl.DataType) -> Any:
    """Empty text is null, except in a column of text."""
    if text is None:
        return None
    check_unicode(text)
    type = type_of("", dtype)
    if not is_typable(type):
        raise HeadraceError(f"a {type} cannot be typed in")
    try:
        value = read_value(text, type)
    except HeadraceError as error:
        if type.kind not in _EXAMPLES:
            raise
        raise HeadraceError(f"{error}; write it like {_EXAMPLES[type.kind]}") from None
    if value is not None and _loses(text.strip(SPACES), value, dtype):
        kind = dtype if dtype in (*_INT_BITS, pl.Float32) else type
        raise HeadraceError(f'{str(kind).lower()} cannot hold "{shortened(text)}"')
    return value


def _loses(text: str, value: Any, dtype: pl.DataType) -> bool:
    if dtype.is_decimal():
        return bool(value != Decimal(text))
    if dtype.is_float():
        stored = _single(value) if dtype == pl.Float32 else value
        exact = Decimal(text)
        return exact.is_finite() and (math.isinf(stored) or (stored == 0) != (exact == 0))
    if bits := _INT_BITS.get(type(dtype)):
        return value not in range(-(2 ** (bits - 1)), 2 ** (bits - 1))
    return dtype == pl.Datetime and bool(re.search(r"\.[0-9]{6}0*[1-9]", text))


def _single(value: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.inf
