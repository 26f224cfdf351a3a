"""DuckDB's differences from standard SQL."""

import datetime as dt
from decimal import Decimal

from headrace.engines.sql.dialect import STANDARD_MEASURES, STANDARD_RULES, Dialect, Rule, variadic
from headrace.plan.expressions import Literal
from headrace.plan.types import Type
from headrace.plan.values import text_of

_TYPE_NAMES = {
    "null": "VARCHAR",
    "string": "VARCHAR",
    "int": "BIGINT",
    "float": "DOUBLE",
    "bool": "BOOLEAN",
    "date": "DATE",
    "datetime": "TIMESTAMP",
    "time": "TIME",
    "duration": "BIGINT",
    "binary": "BLOB",
}


def quoted(text: str) -> str:
    parts = ("'" + part.replace("'", "''") + "'" for part in text.split("\0"))
    return f"({' || chr(0) || '.join(parts)})" if "\0" in text else next(parts)


def _type_name(type: Type) -> str:
    match type.kind:
        case "decimal":
            return f"DECIMAL({type.precision}, {type.scale})"
        case "list":
            return f"{_type_name(type.fields[0][1])}[]"
        case "struct":
            fields = (f"f{at} {_type_name(inner)}" for at, (_, inner) in enumerate(type.fields))
            return f"STRUCT({', '.join(fields)})"
    return _TYPE_NAMES[type.kind]


def _constant(literal: Literal) -> str:
    match value := literal.value:
        case None:
            sql = "NULL"
        case str():
            return quoted(value)
        case bytes():
            return f"from_hex('{value.hex()}')"
        case dt.timedelta():
            sql = str(value // dt.timedelta(microseconds=1))
        case dt.datetime() if value.tzinfo:
            sql = f"'{value.astimezone(dt.UTC).replace(tzinfo=None)}'"
        case Decimal() if literal.type.kind == "float":
            sql = f"'{float(value)}'"
        case _:
            sql = f"'{text_of(value)}'"
    return f"CAST({sql} AS {_type_name(literal.type)})"


def _regex_replace(text: str, pattern: str, parts: tuple[str | int, ...]) -> str:
    written = "".join(f"\\{p}" if isinstance(p, int) else p.replace("\\", "\\\\") for p in parts)
    return f"regexp_replace({text}, {quoted(pattern)}, {quoted(written)}, 'g')"


def _parse_decimal(text: str, type: Type) -> str:
    # DuckDB wants room for the digits as they stand before an exponent moves the point.
    return f"TRY_CAST(TRY_CAST({text} AS DECIMAL(38, {type.scale})) AS {_type_name(type)})"


def _from_json(json: str, type: Type, depth: int = 0) -> str:
    # json_transform() is of no use: it refuses an empty key, and keys that differ only in case.
    if not type.is_nested:
        return f"CAST(json_extract_string({json}, '$') AS {_type_name(type)})"
    part = f"part{depth}"
    if type.kind == "list":
        item = _from_json(part, type.item, depth + 1)
        value = f"list_transform(json_extract({json}, '$[*]'), lambda {part}: {item})"
    else:
        keys = (name.replace("~", "~0").replace("/", "~1") for name, _ in type.fields)
        parts = f"json_extract({json}, [{', '.join(quoted(f'/{key}') for key in keys)}])"
        fields = (
            f"f{at} := {_from_json(f'{part}[{at + 1}]', inner, depth + 1)}"
            for at, (_, inner) in enumerate(type.fields)
        )
        value = f"list_transform([{parts}], lambda {part}: struct_pack({', '.join(fields)}))[1]"
    return f"CASE WHEN json_type({json}) <> 'NULL' THEN {value} END"


_SAME = ["contains", "starts_with", "ends_with", "reverse", "repeat", "md5", "sha1", "sha256"]
_SAME += ["quarter", "week", "second"]

_RULES: dict[str, Rule] = {
    **{name: variadic(name) for name in _SAME},
    **{name: f"{name}({{0}}, {{1}})" for name in ("trim", "ltrim", "rtrim")},
    "or_fail": (
        "coalesce({0}, CASE WHEN {1} IS NOT NULL "
        "THEN error({2} || CAST({1} AS VARCHAR) || {3}) END)"
    ),
    "look_up": "list_extract([{2}], list_position([{1}], {0}))",
    "element": "list_extract({0}, {1} + 1)",
    "count_items": "len({0})",
    "join_items": "array_to_string(({0})[{1} + 1:], {2})",
    "series": "range({0})",
    "split": "string_split({0}, {1})",
    "field": "struct_extract({0}, 'f{1}')",
    "parse_json": _from_json,
    "bit_and": "({0} & {1})",
    "bit_xor": "xor({0}, {1})",
    "quotient": "({0} // {1})",
    "float_remainder": "({0} % {1})",
    "truncate": "trunc({0})",
    "is_nan": "isnan({0})",
    "try_cast": "TRY_CAST({0} AS {1})",
    "parse_decimal": _parse_decimal,
    "float_text": "replace(CAST({0} AS VARCHAR), '-nan', 'nan')",
    "encode_text": "encode({0})",
    "decode_text": "TRY(decode({0}))",
    "to_hex": "lower(hex({0}))",
    "to_base64": "to_base64(encode({0}))",
    "concat_present": lambda *inputs: f"concat_ws({quoted(inputs[-1])}, {', '.join(inputs[:-1])})",
    "proper": (
        r"list_reduce(list_transform(regexp_extract_all({0}, '\pL+|\PL+'), "
        "lambda word: upper(word[1]) || lower(word[2:])), lambda a, b: a || b, '')"
    ),
    "split_part": "list_extract(string_split({0}, {2}), {1})",
    "regex_match": "regexp_matches({0}, {1})",
    "regex_extract": "nullif(regexp_extract({0}, {1}, {2}), '')",
    "regex_replace": _regex_replace,
    "regex_count": "len(list_filter(regexp_extract_all({0}, {1}), lambda found: found <> ''))",
    "iso_year": "isoyear({0})",
    "weekday": "isodow({0})",
    "day_of_year": "dayofyear({0})",
    "date_ticks": "({0} - DATE '1970-01-01')",
    "datetime_ticks": "epoch_us({0})",
    "time_ticks": "epoch_us({0})",
    "ticks_date": "(DATE '1970-01-01' + CAST({0} AS INTEGER))",
    "ticks_datetime": "make_timestamp({0})",
    "add_months": "({0} + to_months(CAST({1} AS INTEGER)))",
    "truncate_datetime": "CAST(date_trunc({1}, {0}) AS TIMESTAMP)",
    "with_zone": "make_timestamp(epoch_us(timezone({1}, {0})))",
    "without_zone": "timezone({1}, make_timestamptz(epoch_us({0})))",
    "format_datetime": "strftime({0}, {1})",
    "parse_datetime": "make_timestamp(epoch_us(try_strptime({0}, {1})))",
}

_MEASURES = {
    "percentile": "quantile_cont({0}, {1})",
    "first": "first({0}{order}) FILTER (WHERE {0} IS NOT NULL)",
    "last": "last({0}{order}) FILTER (WHERE {0} IS NOT NULL)",
    "first over": "first_value({0} IGNORE NULLS)",
    "last over": "last_value({0} IGNORE NULLS)",
    "concat": "string_agg({0}, {1}{order})",
    "list": "list({0}{order})",
}

DUCKDB = Dialect(
    rules=STANDARD_RULES | _RULES,
    measures=STANDARD_MEASURES | _MEASURES,
    type_name=_type_name,
    constant=_constant,
    asof_join="ASOF LEFT JOIN",
    unnest="unnest([{0}])",
    explode=(
        "unnest(CASE WHEN len({0}) > 0 THEN {0} ELSE [NULL] END)",
        "unnest(range(greatest(len({0}), 1)))",
    ),
)
