"""Fitting columns to a table's types without losing anything."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from urllib.parse import quote

import polars as pl

from headrace.engines.frames import dtype_of, safe, type_of
from headrace.errors import HeadraceError, listed, shortened
from headrace.plan.schema import Schema
from headrace.plan.types import DATE, DATETIME, NULL, Type

Dtypes = Mapping[str, pl.DataType]

_LONGEST_FOLDER = 255
_LACKING = {
    "time": "Convert it to text, or combine it with a date.",
    "duration": "Convert it to a number, such as of seconds.",
}


def quoted(names: Iterable[str]) -> str:
    return listed(f'"{shortened(name)}"' for name in names)


def parts(type: Type) -> Iterator[Type]:
    yield type
    for _, inner in type.fields:
        yield from parts(inner)


def stored(type: Type) -> Type:
    """Delta keeps a moment, but not its zone."""
    fields = tuple((name, stored(inner)) for name, inner in type.fields)
    return Type(type.kind, type.precision, type.scale, type.zone and "UTC", fields)


def is_exact(dtype: pl.DataType) -> bool:
    """Whether the least and greatest value that the log gives for a file can be relied on."""
    return dtype.is_integer() or dtype in (pl.String, pl.Date)


def extended(table: Dtypes, schema: Schema) -> dict[str, pl.DataType]:
    """A table's columns, once it has gained those that it lacks."""
    return {**table, **{n: dtype_of(stored(t)) for n, t in schema.items() if n not in table}}


def check_names(names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if not name:
            raise HeadraceError("a table cannot hold a column without a name", "Rename it.")
        if (twin := seen.setdefault(name.lower(), name)) != name:
            raise HeadraceError(
                f"the names {quoted([twin, name])} differ only in case",
                "A Delta table cannot tell them apart. Rename one of them.",
            )


def check_types(table: Schema, schema: Schema) -> None:
    """Refuse what no value could make right."""
    check_names([*table, *schema])
    for name, type in schema.items():
        for part in parts(type):
            if part.kind in _LACKING:
                raise HeadraceError(
                    f'a Delta table cannot hold the {part} in the column "{name}"',
                    _LACKING[part.kind],
                )
            check_names(field for field, _ in part.fields)
        if name in table and not _may_fit(type, table[name]):
            raise HeadraceError(
                f'the column "{name}" is {_spelt(type)} here, '
                f"but {_spelt(table[name])} in the table",
                "Convert it first, or overwrite the table to change its type.",
            )


def _may_fit(type: Type, into: Type) -> bool:
    if type == NULL or (type.is_number and into.is_number) or {type, into} == {DATE, DATETIME}:
        return True
    ours, theirs = dict(type.fields), dict(into.fields)
    return (
        (type.kind, bool(type.zone), list(ours)) == (into.kind, bool(into.zone), list(theirs))
    ) and all(_may_fit(ours[name], theirs[name]) for name in ours)


def _spelt(type: Type) -> str:
    if type.kind == "struct":
        return f"struct({listed(f'{name}: {_spelt(inner)}' for name, inner in type.fields)})"
    return f"list({_spelt(type.item)})" if type.kind == "list" else str(type)


def check_partitions(batches: Iterable[pl.DataFrame], names: Sequence[str]) -> None:
    """Each value of these text columns names a folder."""
    for rows, name in ((rows, name) for rows in (batches if names else ()) for name in names):
        for value in rows[name].drop_nulls().unique():
            if not value:
                raise HeadraceError(
                    f'the partition column "{name}" holds empty text, which Delta would make null',
                    "Replace it with a word or with null.",
                )
            if len(f"{quote(name)}={quote(value, safe='')}") > _LONGEST_FOLDER:
                raise HeadraceError(
                    f'the partition column "{name}" holds a value too long for the name of a '
                    f"folder: {shortened(value)}",
                    "Partition by another column.",
                )


def fitted(rows: pl.DataFrame, dtypes: Dtypes) -> pl.DataFrame:
    """The columns that the table has, in its types and order, under names safe for Polars."""
    given = rows.to_dict()
    return pl.DataFrame(
        {safe(n): _fit(n, given[n].alias(""), dtype) for n, dtype in dtypes.items() if n in given}
    )


def _fit(name: str, values: pl.Series, dtype: pl.DataType) -> pl.Series:
    if values.dtype == dtype:
        return values
    if values.null_count() == len(values):
        return pl.Series(dtype=dtype).extend_constant(None, len(values))
    result = values.cast(dtype, strict=False)
    lost = values.filter(result.cast(values.dtype, strict=False).ne_missing(values))
    if len(lost):
        narrow = dtype.is_integer() or dtype.is_float()
        type = type_of(name, dtype)
        kind = str(dtype).lower() if narrow and dtype != dtype_of(type) else _spelt(type)
        value = lost[:1].to_list()[0] if dtype.is_nested() else lost[:1].cast(pl.String)[0]
        raise HeadraceError(
            f'the column "{name}" is {kind} in the table, '
            f"which cannot hold {shortened(str(value))}",
            "Round or convert it first, or overwrite the table to change its type.",
        )
    return result
