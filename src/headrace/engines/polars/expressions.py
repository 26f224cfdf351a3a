"""One Polars rule for each primitive. A rule takes the inputs, then the options."""

import hashlib
import operator
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

import polars as pl

from headrace.engines.failures import marks
from headrace.engines.frames import dtype_of, safe
from headrace.plan.expressions import Call, Column, Expr, Literal
from headrace.plan.graph import fold
from headrace.plan.types import FLOAT, MAX_DIGITS, Type

Rule = Callable[..., pl.Expr]

# These give as many rows as their first operand has, so a constant there is spread over the rows.
_LED_BY_FIRST = {"replace_each", "find"}


def compile_expression(expression: Expr) -> pl.Expr:
    return fold(expression, _compile)


def _compile(part: Expr, inputs: list[pl.Expr]) -> pl.Expr:
    if isinstance(part, Column):
        return column(part.name)
    if isinstance(part, Literal):
        return pl.lit(_constant(part), dtype=working_dtype(part.type))
    assert isinstance(part, Call)
    if part.name == "or_fail":
        check = partial(_or_fail, *marks(part))
        return pl.map_batches(inputs, check, working_dtype(part.type), is_elementwise=True)
    if part.name == "field":
        value = struct_field(inputs[0], part.inputs[0].type, *part.options)
        return value.cast(working_dtype(part.type))
    if part.name in _LED_BY_FIRST and not part.inputs[0].columns():
        given = pl.all_horizontal(other.is_not_null() for other in inputs[1:])
        inputs = [pl.when(given).then(inputs[0]), *inputs[1:]]
    return RULES[part.name](*inputs, *part.options)


def column(name: str) -> pl.Expr:
    return pl.col(safe(name))


def working_dtype(type: Type) -> pl.DataType:
    """Polars computes every decimal at full precision; a result is narrowed as it leaves."""
    return pl.Decimal(MAX_DIGITS, type.scale) if type.kind == "decimal" else dtype_of(type)


def struct_field(value: pl.Expr, type: Type, position: int) -> pl.Expr:
    name = type.fields[position][0]
    if safe(name) != name:
        value = value.struct.rename_fields([str(at) for at in range(len(type.fields))])
    return value.struct[position]


def _constant(literal: Literal) -> Any:
    is_typed_float = literal.type == FLOAT and isinstance(literal.value, Decimal)
    return float(literal.value) if is_typed_float else literal.value


def _or_fail(before: str, after: str, batch: Sequence[pl.Series]) -> pl.Series:
    values, culprits = _broadcast(batch)
    if values.has_nulls() and len(found := culprits.filter(values.is_null()).drop_nulls()):
        raise pl.exceptions.ComputeError(f"{before}{found[0]}{after}")
    return values


def _broadcast(batch: Sequence[pl.Series]) -> list[pl.Series]:
    length = next((len(series) for series in batch if len(series) != 1), 1)
    return [
        series if len(series) == length else series.new_from_index(0, length) for series in batch
    ]


def _case(*inputs: pl.Expr) -> pl.Expr:
    chain: Any = pl
    for test, value in zip(inputs[:-1:2], inputs[1::2], strict=True):
        chain = chain.when(test).then(value)
    result: pl.Expr = chain.otherwise(inputs[-1])
    return result


def _series(constants: tuple[Literal, ...]) -> pl.Series:
    return pl.Series(list(map(_constant, constants)), dtype=working_dtype(constants[0].type))


def _look_up(value: pl.Expr, keys: tuple[Literal, ...], results: tuple[Literal, ...]) -> pl.Expr:
    dtype = working_dtype(results[0].type)
    return value.replace_strict(_series(keys), _series(results), default=None, return_dtype=dtype)


def _divide(a: pl.Expr, b: pl.Expr) -> pl.Expr:
    # Given a constant, Polars multiplies by its inverse: 35 / 100 would be 0.35000000000000003.
    return a / (b + a.is_null().cast(pl.Float64))


def _float_remainder(a: pl.Expr, b: pl.Expr) -> pl.Expr:
    # The % operator floors and rounds on the way. Only Polars' SQL has the exact remainder.
    def exact(batch: Sequence[pl.Series]) -> pl.Series:
        frame = pl.DataFrame(dict(zip("ab", _broadcast(batch), strict=True)))
        return frame.select(pl.sql_expr("a % b")).to_series()

    return pl.map_batches([a, b], exact, pl.Float64, is_elementwise=True)


def _parse_decimal(text: pl.Expr, type: Type) -> pl.Expr:
    # Polars rounds halves to even. A last digit, far past any scale, tips them away from zero.
    tipped = text.str.replace(r"^([+-]?[0-9]*)\.?([0-9]*)", "${1}.${2}" + "0" * 80 + "1")
    may_round = text.str.contains(rf"[eE]|\.[0-9]{{{type.scale + 1}}}")
    return _try_cast(pl.when(may_round).then(tipped).otherwise(text), type)


def _try_cast(value: pl.Expr, type: Type) -> pl.Expr:
    return value.cast(dtype_of(type), strict=False).cast(working_dtype(type))


def _float_text(value: pl.Expr) -> pl.Expr:
    """As Python and DuckDB write it; Polars differs for NaN and for numbers below 0.0001."""
    text = value.cast(pl.String).str.replace("NaN", "nan", literal=True)
    text = text.str.replace(r"^(-?)0\.0000([1-9])([0-9]*)$", "${1}${2}.${3}e-5")
    return text.str.replace(r"\.?e-([0-9])$", "e-0${1}")


def _per_value(convert: Callable[[Any], str | None]) -> Rule:
    """A rule for what Polars has no expression for."""

    def batch(values: pl.Series) -> pl.Series:
        return pl.Series(
            [None if v is None else convert(v) for v in values.to_list()], dtype=pl.String
        )

    return lambda value: value.map_batches(batch, pl.String, is_elementwise=True)


def _digest(name: str) -> Rule:
    return _per_value(
        lambda text: hashlib.new(name, text.encode(), usedforsecurity=False).hexdigest()
    )


def _decoded(data: bytes) -> str | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def _with_zone(clock: pl.Expr, zone: str) -> pl.Expr:
    """A clock time that comes twice is the later one; one that is skipped keeps the old offset."""

    def placed(value: pl.Expr) -> pl.Expr:
        return value.dt.replace_time_zone(zone, ambiguous="latest", non_existent="null")

    day = pl.duration(hours=24, time_unit="us")
    return pl.coalesce(placed(clock), placed(clock - day) + day)


def _regex_replace(text: pl.Expr, pattern: str, parts: tuple[str | int, ...]) -> pl.Expr:
    written = (f"${{{p}}}" if isinstance(p, int) else p.replace("$", "$$") for p in parts)
    return text.str.replace_all(pattern, "".join(written))


def _concat_present(*inputs: Any) -> pl.Expr:
    return pl.concat_str(inputs[:-1], separator=inputs[-1], ignore_nulls=True)


def _find(text: pl.Expr, part: pl.Expr) -> pl.Expr:
    # str.find counts bytes, so count the characters before the part.
    before = text.str.splitn(part, 2).struct[0].str.len_chars().cast(pl.Int64)
    found = text.str.contains(part, literal=True)
    return (
        pl.when(found).then(pl.when(part == "").then(1).otherwise(before + 1)).when(~found).then(0)
    )


def _repeat(text: pl.Expr, times: pl.Expr) -> pl.Expr:
    # repeat_by builds a list first, which takes 16 bytes for each repeat.
    empty = pl.when(text.is_not_null() & times.is_not_null()).then(pl.lit(""))
    marks = empty.str.pad_start(times.fill_null(0), "x")
    return marks.str.replace_all("x", text.fill_null(""), literal=True)


def _split_part(text: pl.Expr, number: pl.Expr, separator: str) -> pl.Expr:
    return text.str.split(separator).list.get(number - (number > 0), null_on_oob=True)


def _ticks(value: pl.Expr) -> pl.Expr:
    return value.to_physical().cast(pl.Int64)


def _from_ticks(count: pl.Expr, type: Type) -> pl.Expr:
    return count.cast(dtype_of(type))


def _part(method: str) -> Rule:
    return lambda value: getattr(value.dt, method)().cast(pl.Int64)


_SPANS = {"year": "1y", "quarter": "1q", "month": "1mo", "week": "1w", "day": "1d"}
_SPANS |= {"hour": "1h", "minute": "1m", "second": "1s"}
_PARTS = (
    "year",
    "quarter",
    "month",
    "day",
    "week",
    "iso_year",
    "weekday",
    "hour",
    "minute",
    "second",
)

RULES: dict[str, Rule] = {
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    "and": operator.and_,
    "or": operator.or_,
    "not": pl.Expr.not_,
    "is_null": pl.Expr.is_null,
    "is_in": lambda value, choices: value.is_in(_series(choices).implode()),
    "look_up": _look_up,
    "case": _case,
    "coalesce": pl.coalesce,
    "greatest": pl.max_horizontal,
    "least": pl.min_horizontal,
    # Lists and structs
    "element": lambda values, position: values.list.get(position, null_on_oob=True),
    "count_items": lambda values: values.list.len().cast(pl.Int64),
    "join_items": lambda texts, start, separator: texts.list.slice(start).list.join(separator),
    "series": lambda count: pl.int_ranges(0, count),
    "split": lambda text, separator: text.str.split(separator),
    "parse_json": lambda text, type: text.str.json_decode(dtype_of(type)),
    # Numbers
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "multiply_decimals": lambda a, b, type: a.cast(working_dtype(type)) * b,
    "divide": _divide,
    "quotient": pl.Expr.truncdiv,
    "remainder": lambda a, b: a - b * a.truncdiv(b),
    "float_remainder": _float_remainder,
    "negate": operator.neg,
    "bit_and": operator.and_,
    "bit_xor": operator.xor,
    "round": lambda value, digits: value.round(digits, mode="half_away_from_zero"),
    "truncate": pl.Expr.truncate,
    "floor": lambda value, _: value.floor(),
    "ceil": lambda value, _: value.ceil(),
    **{
        n: getattr(pl.Expr, n)
        for n in ("abs", "is_nan", "sqrt", "exp", "log10", "sin", "cos", "tan")
    },
    **{f"a{name}": getattr(pl.Expr, f"arc{name}") for name in ("sin", "cos", "tan")},
    "atan2": pl.arctan2,
    "ln": pl.Expr.log,
    "power": pl.Expr.pow,
    # Conversion
    "cast": lambda value, type: value.cast(working_dtype(type)),
    "try_cast": _try_cast,
    "parse_decimal": _parse_decimal,
    "float_text": _float_text,
    "encode_text": lambda text: text.cast(pl.Binary),
    "decode_text": _per_value(_decoded),
    **{name: _digest(name) for name in ("md5", "sha1", "sha256")},
    "to_hex": lambda text: text.str.encode("hex"),
    "to_base64": lambda text: text.str.encode("base64"),
    # Text
    "concat": lambda *parts: pl.concat_str(parts),
    "concat_present": _concat_present,
    "length": lambda text: text.str.len_chars().cast(pl.Int64),
    "upper": lambda text: text.str.to_uppercase(),
    "lower": lambda text: text.str.to_lowercase(),
    "proper": lambda text: text.str.to_titlecase(),
    "reverse": lambda text: text.str.reverse(),
    "trim": lambda text, characters: text.str.strip_chars(characters),
    "ltrim": lambda text, characters: text.str.strip_chars_start(characters),
    "rtrim": lambda text, characters: text.str.strip_chars_end(characters),
    "slice": lambda text, at, count: pl.when(count.is_not_null()).then(text.str.slice(at, count)),
    "contains": lambda text, part: text.str.contains(part, literal=True),
    "starts_with": lambda text, part: text.str.starts_with(part),
    "ends_with": lambda text, part: text.str.ends_with(part),
    "find": _find,
    "replace": lambda text, old, new: text.str.replace_all(old, new, literal=True),
    "replace_each": lambda text, old, new: text.str.split(old).list.join(new),
    "split_part": _split_part,
    "repeat": _repeat,
    "regex_match": lambda text, pattern: text.str.contains(pattern),
    "regex_extract": lambda text, pattern, group: text.str.extract(pattern, group),
    "regex_replace": _regex_replace,
    "regex_count": lambda text, pattern: (
        text.str.extract_all(pattern).list.filter(pl.element() != "").list.len().cast(pl.Int64)
    ),
    # Dates and times
    **{name: _part(name) for name in _PARTS},
    "day_of_year": _part("ordinal_day"),
    **{f"{kind}_ticks": _ticks for kind in ("date", "datetime", "duration")},
    **{f"ticks_{kind}": _from_ticks for kind in ("date", "datetime", "duration")},
    "time_ticks": lambda value: _ticks(value) // 1000,
    "add_months": lambda value, count: value.dt.offset_by(count.cast(pl.String) + "mo"),
    "truncate_datetime": lambda value, unit: value.dt.truncate(_SPANS[unit]),
    "with_zone": _with_zone,
    "change_zone": lambda value, zone: value.dt.convert_time_zone(zone),
    "without_zone": lambda value, _: value.dt.replace_time_zone(None),
    "format_datetime": lambda value, format: value.dt.to_string(
        "%%".join(part.replace(".%f", "%.6f") for part in format.split("%%"))
    ),
    "parse_datetime": lambda text, format: text.str.to_datetime(
        format.replace(".%f", "%.f"), time_unit="us", strict=False
    ).dt.replace_time_zone(None),
}
