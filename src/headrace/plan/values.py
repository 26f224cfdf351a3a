"""Single values, as settings and parameters give them."""

import datetime as dt
import math
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any
from zoneinfo import ZoneInfo

from headrace.errors import HeadraceError, shortened
from headrace.plan import types
from headrace.plan.expressions import Literal
from headrace.plan.types import INT_RANGE, MAX_DIGITS, Type

# All that Unicode counts as white space.
WHITESPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
WHITESPACE += "".join(map(chr, range(0x2000, 0x200B)))

# What text must look like to be read as each type, here and in a cast of a whole column.
SPACES = " \t\r\n\u00a0"
INT_SHAPE = r"[+-]?[0-9]+"
DECIMAL_SHAPE = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?"
FLOAT_SHAPE = rf"{DECIMAL_SHAPE}|[+-]?(?i:inf|infinity)|(?i:nan)"
DATE_SHAPE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
TIME_SHAPE = r"(?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?"
DATETIME_SHAPE = rf"{DATE_SHAPE}(?:[T ]{TIME_SHAPE})?"
OFFSET_SHAPE = r"Z|[+-](?:[01][0-9]|2[0-3]):?[0-5][0-9]"
TRUE_WORDS = ("true", "t", "yes", "y", "1")
FALSE_WORDS = ("false", "f", "no", "n", "0")

_PYTHON_TYPES: dict[type, Type] = {
    type(None): types.NULL,
    bool: types.BOOL,
    int: types.INT,
    float: types.FLOAT,
    Decimal: types.FLOAT,
    str: types.STRING,
    bytes: types.BINARY,
    dt.datetime: types.DATETIME,
    dt.date: types.DATE,
    dt.time: types.TIME,
    dt.timedelta: types.DURATION,
}


def type_of(value: Any) -> Type:
    """The type that a value has when nothing declares one."""
    if isinstance(value, dt.datetime) and value.tzinfo:
        return types.zoned(getattr(value.tzinfo, "key", "UTC"))
    if isinstance(value, int) and value not in INT_RANGE:
        return digits_of(Decimal(value))
    for python_type, type in _PYTHON_TYPES.items():
        if isinstance(value, python_type):
            return type
    raise HeadraceError(f"{shortened(str(value))} is not a single value")


def digits_of(number: Decimal) -> Type:
    """The smallest decimal type that holds a finite number."""
    scale = max(-int(number.as_tuple().exponent), 0)
    whole = max(number.adjusted() + 1, 0) if number else 0
    if whole + scale > MAX_DIGITS:
        raise HeadraceError(f"{shortened(str(number))} has more than {MAX_DIGITS} digits")
    return types.decimal_holding(whole, scale)


def literal(value: Any) -> Literal:
    type = type_of(value)
    return Literal(type, Decimal(value) if type.kind == "decimal" else value)


def literal_beside(value: Any, type: Type) -> Literal:
    """A setting's value, read as a column's type. A number keeps its digits: 2.5 is not 2."""
    if type == types.NULL:
        return literal(value)
    if not type.is_number or value is None:
        return Literal(type, read_value(value, type))
    text = text_of(value).strip(SPACES)
    if re.fullmatch(INT_SHAPE, text) and len(text) <= MAX_DIGITS:
        return literal(int(text))
    if re.fullmatch(DECIMAL_SHAPE, text):
        return literal(Decimal(text))
    return Literal(types.FLOAT, read_value(value, types.FLOAT))


def text_of(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def read_value(value: Any, type: Type) -> Any:
    """The Python value of `type` that a value spells; an error if that would lose any of it."""
    if value is None or (type.kind in ("duration", "binary") and type_of(value) == type):
        return value
    if type.is_nested:
        return _read_nested(value, type)
    type_of(value)
    if type.kind in ("string", "binary"):
        return text_of(value) if type.kind == "string" else text_of(value).encode()
    if type.kind == "int" and isinstance(value, float | Decimal) and _is_whole(value):
        value = int(value)
    if not (text := text_of(value).strip(SPACES)):
        return None
    shape, read = _READERS[type.kind]
    try:
        if re.fullmatch(shape, text):
            return read(text, type)
    except (ValueError, ArithmeticError):
        pass
    raise HeadraceError(f'cannot read "{shortened(text)}" as {type}', about=text)


def _is_whole(number: float | Decimal) -> bool:
    return math.isfinite(number) and number == int(number)


def _read_nested(value: Any, type: Type) -> Any:
    if type.kind == "list" and isinstance(value, list | tuple) and type.fields:
        return [read_value(item, type.fields[0][1]) for item in value]
    if type.kind == "struct" and isinstance(value, dict) and type.fields:
        return {name: read_value(value.get(name), inner) for name, inner in type.fields}
    raise HeadraceError(f'cannot read "{shortened(str(value))}" as {type}')


def _read_int(text: str, _: Type) -> int:
    if int(text) not in INT_RANGE:
        raise OverflowError
    return int(text)


def _read_decimal(text: str, type: Type) -> Decimal:
    context = Context(prec=type.precision, rounding=ROUND_HALF_UP)
    return Decimal(text).quantize(Decimal(1).scaleb(-type.scale), context=context)


def _read_datetime(text: str, type: Type) -> dt.datetime:
    moment = dt.datetime.fromisoformat(text)
    if not type.zone:
        if moment.tzinfo:
            raise ValueError
        return moment
    zone = ZoneInfo(type.zone)
    if not moment.tzinfo:
        # The same choice as with_zone(): the later of the two instants a clock change allows.
        moment = max(moment.replace(tzinfo=zone, fold=fold).astimezone(dt.UTC) for fold in (0, 1))
    return moment.astimezone(zone)


_READERS: dict[str, tuple[str, Callable[[str, Type], Any]]] = {
    "int": (INT_SHAPE, _read_int),
    "float": (FLOAT_SHAPE, lambda text, _: float(text)),
    "decimal": (DECIMAL_SHAPE, _read_decimal),
    "bool": (
        f"(?i:{'|'.join(TRUE_WORDS + FALSE_WORDS)})",
        lambda text, _: text.lower() in TRUE_WORDS,
    ),
    "date": (DATE_SHAPE, lambda text, _: dt.date.fromisoformat(text)),
    "datetime": (
        rf"{DATETIME_SHAPE}|{DATE_SHAPE}[T ]{TIME_SHAPE}(?:{OFFSET_SHAPE})",
        _read_datetime,
    ),
    "time": (
        rf"[0-9]:[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?|{TIME_SHAPE}",
        lambda text, _: dt.time.fromisoformat(text if text[2] == ":" else f"0{text}"),
    ),
    "duration": (DECIMAL_SHAPE, lambda text, _: dt.timedelta(seconds=float(text))),
}
