"""The types of JSON values. A key whose values have no type in common is text."""

import json
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from headrace.errors import HeadraceError
from headrace.formats.cells.table import MAX_COLUMNS
from headrace.formats.doubts import Choice, Note
from headrace.plan.json_text import kind_holding

MAX_DEPTH = 30
_WORDS = {
    bool: "true or false",
    int: "numbers",
    float: "numbers",
    str: "text",
    list: "lists",
    dict: "objects",
}


@dataclass
class _Shape:
    kinds: set[type] = field(default_factory=set)
    # A list's items are under the key "".
    fields: dict[str, "_Shape"] = field(default_factory=dict)
    largest_int: int = 0
    is_text: bool = False

    def settle(self) -> type | None:
        if not self.kinds and not self.is_text:
            return None
        kind = kind_holding(self.kinds, self.largest_int)
        return str if self.is_text or (kind is dict and not self.fields) else kind


class Shapes:
    def __init__(self, file: str) -> None:
        self._file, self._root, self._keys = file, _Shape(), 0
        self._kinds: dict[int, type | None] = {}

    @property
    def columns(self) -> list[str]:
        return list(self._root.fields)

    def as_text(self, column: str) -> None:
        self._root.fields[column].is_text = True

    def take(self, value: Any, shape: _Shape | None = None, depth: int = 0) -> None:
        shape, kind = shape or self._root, type(value)
        shape.kinds.add(kind)
        if kind is int:
            shape.largest_int = max(shape.largest_int, value, ~value)
        elif kind is dict or kind is list:
            if depth > MAX_DEPTH:
                raise HeadraceError(f"{self._file} is nested more than {MAX_DEPTH} levels deep")
            for key, item in value.items() if kind is dict else (("", item) for item in value):
                inner = shape.fields.get(key) or self._added(shape, key)
                if item is not None:
                    self.take(item, inner, depth + 1)

    def _added(self, shape: _Shape, key: str) -> _Shape:
        self._keys += 1
        if self._keys > MAX_COLUMNS:
            raise HeadraceError(f"{self._file} has more than {MAX_COLUMNS:,} different keys")
        return shape.fields.setdefault(key, _Shape())

    def _kind(self, shape: _Shape) -> type | None:
        if id(shape) not in self._kinds:
            self._kinds[id(shape)] = shape.settle()
        return self._kinds[id(shape)]

    def conformed(self, value: Any, shape: _Shape | None = None) -> Any:
        """The value with its shape's type. Floats become text, as JSON cannot spell NaN."""
        shape = shape or self._root
        kind = self._kind(shape)
        if value is None:
            return None
        if kind is dict:
            return {key: self.conformed(item, shape.fields[key]) for key, item in value.items()}
        if kind is list:
            return [self.conformed(item, shape.fields[""]) for item in value]
        if kind is str and type(value) is not str:
            return json.dumps(value, ensure_ascii=False)
        return repr(value) if kind is float else value

    def dtypes(self, floats_as_text: bool = False) -> dict[str, pl.DataType]:
        floats = pl.String() if floats_as_text else pl.Float64()
        plain: dict[object, pl.DataType] = {bool: pl.Boolean(), int: pl.Int64(), float: floats}
        plain |= {str: pl.String(), None: pl.Null()}

        def dtype(shape: _Shape) -> pl.DataType:
            if (kind := self._kind(shape)) is dict:
                return pl.Struct({key: dtype(inner) for key, inner in shape.fields.items()})
            return pl.List(dtype(shape.fields.get("", _EMPTY))) if kind is list else plain[kind]

        return {key: dtype(shape) for key, shape in self._root.fields.items()}

    def notes(self) -> list[Note]:
        """Numbers among text are as in any file, but lists and objects lose their use as text."""
        return [
            Note(
                f'column "{name}" is text, because it holds '
                + " and ".join(sorted({_WORDS[kind] for kind in shape.kinds})),
                "List it in text_columns to agree.",
                [Choice("Keep as text", {"text_columns": [name]})],
                name,
            )
            for name, shape in self._root.fields.items()
            if len(shape.kinds) > 1 and shape.kinds & {list, dict} and not shape.is_text
        ]


_EMPTY = _Shape()


def is_exact(dtype: pl.DataType | pl.datatypes.DataTypeClass) -> bool:
    """Whether a type that Polars found for JSON is one that we have too."""
    if isinstance(dtype, pl.Struct):
        return 0 < len(dtype.fields) <= MAX_COLUMNS and all(is_exact(f.dtype) for f in dtype.fields)
    if isinstance(dtype, pl.List):
        return is_exact(dtype.inner)
    return dtype in (pl.Null, pl.Boolean, pl.Int64, pl.Float64, pl.String)
