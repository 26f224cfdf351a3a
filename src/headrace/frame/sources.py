"""Where a frame starts."""

import datetime as dt
import json
import os
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from headrace.errors import HeadraceError, listed
from headrace.formula.parameters import as_plain_text
from headrace.frame.frame import Frame, add_node
from headrace.nodes.sources.manual_input import shared_type
from headrace.plan.types import Type
from headrace.plan.values import digits_of, text_of, type_of


def read_file(path: str | os.PathLike[str], **settings: Any) -> Frame:
    """Read a file, with the settings of the `read_file` node."""
    return add_node("read_file", path, **settings)


def read_ipc_stream(source: str | os.PathLike[str], **settings: Any) -> Frame:
    """Read an Arrow IPC stream, whatever the file's name."""
    return read_file(source, **settings | {"format": "ipc_stream"})


def list_files(path: str | os.PathLike[str], **settings: Any) -> Frame:
    """A row for each file in a folder, with the settings of the `list_files` node."""
    return add_node("list_files", path, **settings)


def from_dict(
    data: Mapping[str, Iterable[Any]], *, types: Mapping[str, str] | None = None
) -> Frame:
    """A small table from a list of values for each column."""
    if not isinstance(data, Mapping):
        raise HeadraceError('from_dict takes a list for each column, as in {"id": [1, 2]}')
    columns = {str(name): _values(name, values) for name, values in data.items()}
    if len({len(values) for values in columns.values()}) > 1:
        lengths = listed(f"{name} has {len(values)}" for name, values in columns.items())
        raise HeadraceError(f"from_dict: the columns must have as many values, but {lengths}")
    declared = {name: type for name, values in columns.items() if (type := _declared(values))}
    rows = [
        _stored(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)
    ]
    types = {as_plain_text(name): type for name, type in (declared | dict(types or {})).items()}
    return add_node("manual_input", rows=rows, **({"types": types} if types else {}))


def _values(name: str, values: Any) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise HeadraceError(f'from_dict: the column "{name}" must be a list of values')
    # The items of a NumPy array are not Python's own numbers.
    return list(values.tolist() if hasattr(values, "tolist") else values)


def _declared(values: list[Any]) -> str | None:
    """The column's type, if a flow file would not carry it in the values themselves."""
    if values and not _needs_type(values):
        return None
    type = shared_type(values, _exact_type)
    return as_plain_text(json.dumps(_shape(type))) if type.is_nested else str(type)


def _needs_type(value: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        return any(map(_needs_type, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Decimal | dt.date | dt.time | dt.timedelta)


def _exact_type(value: Any) -> Type:
    return digits_of(value) if isinstance(value, Decimal) and value.is_finite() else type_of(value)


def _shape(type: Type) -> Any:
    if type.kind == "struct":
        return {text_of(key): _shape(inner) for key, inner in type.fields}
    return [_shape(type.item)] if type.kind == "list" else str(type)


def _stored(value: Any) -> Any:
    match value:
        case str():
            return as_plain_text(value)
        case dict():
            return {_stored(key): _stored(item) for key, item in value.items()}
        case list() | tuple():
            return [_stored(item) for item in value]
    return value
