"""The settings that choose many columns at once, and the names that go with the results."""

from collections.abc import Iterable
from typing import Annotated, Literal

from headrace.errors import HeadraceError
from headrace.nodes.settings import setting
from headrace.plan.schema import Schema

_LABELS = {
    "any": "Any type",
    "string": "Text",
    "number": "Numbers of any kind",
    "int": "Whole numbers",
    "float": "Floats",
    "decimal": "Decimals",
    "bool": "True or false",
    "temporal": "Dates, times and durations",
    "date": "Dates",
    "datetime": "Dates with a time",
    "binary": "Bytes",
    "nested": "Lists and structs",
}
_KINDS = {
    "string": ("string", "null"),
    "number": ("int", "float", "decimal"),
    "temporal": ("date", "datetime", "time", "duration"),
    "nested": ("list", "struct"),
}

OfType = Annotated[
    Literal[
        "any", "string", "number", "int", "float", "decimal", "bool", "temporal", "date",
        "datetime", "binary", "nested",
    ],
    setting("Of type", "Columns of other types stay as they are", labels=_LABELS),
]  # fmt: skip


def of_type(schema: Schema, kind: str) -> list[str]:
    kinds = _KINDS.get(kind, (kind,))
    return [name for name, type in schema.items() if kind == "any" or type.kind in kinds]


def check_free(new: Iterable[str], taken: Iterable[str], hint: str) -> None:
    """Refuse a name that would replace a column, where the user has not asked for that."""
    others = set(taken)
    if (name := next((name for name in new if name in others), None)) is not None:
        raise HeadraceError(f'there is a column named "{name}" already', hint, about=name)
