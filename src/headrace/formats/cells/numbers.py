"""How numbers are spelled."""

from functools import partial

import polars as pl

from headrace.engines.frames import dtype_of
from headrace.formats.cells.reading import Reading, trimmed
from headrace.plan.types import FLOAT, INT, Type

_MINUS = "\u2212"
_GROUP_MARKS = ".,' \u2019\u00a0\u202f"
_SPACE = "[ \u00a0\u202f]?"
_CURRENCY = "(?:[A-Z]{0,2}[$]|[€£¥₹₩₽₺]|USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|INR|kr[.]?|zł)"
# A code has leading zeros and a phone number a plus; neither is a number.
_WHOLE = rf"[-{_MINUS}]?(?:0|[1-9][0-9]{{0,%d}})|\+(?:0|[1-9][0-9]{{0,5}})"
# 2310009E13 is a code too. A float holds 15 digits before the point without loss.
_FLOAT = (
    rf"[-+{_MINUS}]?(?:(?:(?:0|[1-9][0-9]{{0,14}})?\.[0-9]+|[1-9][0-9]{{15}}\.0)"
    r"(?:[eE][+-]?[0-9]{1,3})?|[1-9](?:e[+-]?|E[+-])[0-9]{1,3}|[Ii]nf(?:inity)?)|NaN|nan"
)


def _cast(type: Type, name: str) -> pl.Expr:
    return pl.col(name).cast(dtype_of(type), strict=False)


def _as_number(type: Type, mark: str, name: str) -> pl.Expr:
    digits = trimmed(name).str.replace_all(f"[{_GROUP_MARKS.replace(mark, '')}]", "")
    plain = digits.str.replace_many([mark, _MINUS], [".", "-"])
    return plain.cast(dtype_of(type), strict=False)


def _grouped(mark: str) -> str:
    marks = _GROUP_MARKS.replace(mark, "")
    # Indian grouping is in twos before the last three. Spaces in threes are also phone numbers.
    groups = "|".join(f"(?:[{m}][0-9]{{3}}){{1,{2 if m == ' ' else 4}}}" for m in marks)
    groups += "|(?:,[0-9]{2}){1,5},[0-9]{3}" * (mark == ".")
    return f"[1-9][0-9]{{0,2}}(?:{groups})"


def _marked(mark: str) -> dict[str, Reading]:
    grouped = f"[-+{_MINUS}]?{_grouped(mark)}"
    fraction = _FLOAT.replace(r"\.", f"[{mark}]")
    shapes = {
        INT: f"{_WHOLE % 18}|{grouped}",
        FLOAT: f"{_WHOLE % 14}|{fraction}|{grouped}(?:[{mark}][0-9]+)?",
    }
    return {
        f"{type} {mark}": Reading(
            type, shape, partial(_as_number, type, mark), choice=("decimal_mark", mark)
        )
        for type, shape in shapes.items()
    }


def numbers() -> dict[str, Reading]:
    whole, safe, any_ = (
        shape.replace(_MINUS, "") for shape in (_WHOLE % 18, _WHOLE % 17, f"{_WHOLE % 14}|{_FLOAT}")
    )
    point = ("decimal_mark", ".")
    return {
        "int": Reading(INT, whole, partial(_cast, INT), native=True, proof=safe),
        "float": Reading(FLOAT, any_, partial(_cast, FLOAT), True, point, proof=any_),
        **_marked("."),
        **_marked(","),
    }


def amounts(type: Type) -> dict[str, Reading]:
    """Numbers with a currency, a percent sign, leading zeros or an accountant's minus."""
    found = {}
    for mark in ".,":
        places = "[0-9]+" if type == FLOAT else f"(?:[0-9]{{1,{type.scale or 1}}}0*)"
        places = "0+" if type != FLOAT and not type.scale else places
        number = f"(?:(?:[0-9]+|{_grouped(mark)})(?:[{mark}]{places}?)?|[{mark}]{places})"
        number = number.replace("+?", "*")
        sign, percent = f"[-+{_MINUS}]?", "|%" * (type == FLOAT)
        unit = f"(?:{_SPACE}(?:{_CURRENCY}{percent}))?"
        amount = f"(?:{_CURRENCY}{_SPACE})?%s{number}{unit.replace('%', '%%')}"
        shape = (
            f"{sign}{amount % ''}|{amount % sign}|{amount % ''}-"
            f"|(?:{_CURRENCY}{_SPACE})?[(]{amount % ''}[)]{unit}"
        )
        parse = partial(_as_amount, type, mark)
        found[f"amount {mark}"] = Reading(type, shape, parse, choice=("decimal_mark", mark))
    return found


def _as_amount(type: Type, mark: str, name: str) -> pl.Expr:
    text = pl.col(name).str.replace_all(_CURRENCY, "")
    digits = text.str.replace_all(f"[^0-9{mark}]", "").str.replace(mark, ".", literal=True)
    plain = pl.concat_str(
        pl.when(text.str.contains(f"[-({_MINUS}]")).then(pl.lit("-")).otherwise(pl.lit("")),
        digits.str.replace("[.]0*$", "") if type == INT else digits,
        # In the text, so that 7% is 0.07 and not 7 times 0.01.
        pl.when(text.str.contains("%")).then(pl.lit("e-2")).otherwise(pl.lit("")),
    )
    return plain.cast(dtype_of(type), strict=False)
