"""Finding the records in JSON text."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from headrace.errors import HeadraceError, listed, shortened
from headrace.formats.doubts import Choice, Note, Unsettled
from headrace.formats.opened import Rejects
from headrace.formats.options import Options

# A document is held in memory, at several times its size, while it is first read.
MAX_DOCUMENT_BYTES = 10**9
_SPACE = re.compile(r"[ \t\r\n]*")
_MOST_CHOICES = 5
# A whole number that a float would round, half a character, or very deep nesting.
_NOT_PLAIN = (
    r"[:,\[]\s*-?[0-9]{16,}\s*[,}\]]|\\u[dD][89abAB]..(?:[^\\]|\\[^u])|(?:[\[{][^\]}\[{]*){30}"
)


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f'an object has the key "{shortened(repeated)}" twice')
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_unrepeated, strict=False)


def _as_record(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {"value": value}


def is_plain(path: Path) -> bool:
    with path.open("rb") as file:
        found = pl.scan_lines(file).filter(pl.first().str.contains(_NOT_PLAIN)).head(1)
        return found.collect(engine="streaming").is_empty()


def lines(path: Path, rejects: Rejects) -> Iterator[dict[str, Any]]:
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            try:
                value = _DECODER.decode(line)
                is_batch = isinstance(value, list) and all(isinstance(v, dict) for v in value)
                yield from value if is_batch else [_as_record(value)]
            except ValueError as error:
                reason = f"not valid JSON ({getattr(error, 'msg', error)})"
                whole = Choice("Read as one document", {"format": "json"})
                hint = "If a record spans several lines, set format to json." * (number == 1)
                rejects.add(number, reason, line, hint, *[whole] * (number == 1))


def document(
    name: str, path: Path, options: Options, detected: dict[str, Any], notes: list[Note]
) -> list[dict[str, Any]]:
    """The items of its list, or several documents in a row, or else its one object."""
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise Unsettled(
            f"{name} is larger than {MAX_DOCUMENT_BYTES // 10**9} GB, the limit for one document",
            "With a record on each line, and format set to ndjson, there is no limit.",
            Choice("Read line by line", {"format": "ndjson"}),
        )
    values = list(_documents(name, path.read_text(encoding="utf-8-sig")))
    route = options.record_path
    if route is None and len(values) == 1 and (route := _find_records(values[0], notes)):
        detected["record_path"] = route
    values = [_at(name, value, route or ".") for value in values]
    return [_as_record(item) for v in values for item in (v if isinstance(v, list) else [v])]


def _documents(name: str, text: str) -> Iterator[Any]:
    at = 0
    while (space := _SPACE.match(text, at)) and (at := space.end()) < len(text):
        try:
            value, at = _DECODER.raw_decode(text, at)
        except json.JSONDecodeError as error:
            near = shortened(" ".join(text[max(error.pos - 20, 0) : error.pos + 30].split()))
            message = f"{name}, line {error.lineno}: not valid JSON ({error.msg}): {near}"
            raise HeadraceError(message) from None
        except ValueError as error:
            raise HeadraceError(f"{name} is not valid JSON: {error}") from None
        yield value


def _lists(value: Any, route: str = "") -> Iterator[str]:
    """The routes to lists of objects."""
    for key, inner in value.items() if isinstance(value, dict) else ():
        if isinstance(inner, list) and inner and all(isinstance(item, dict) for item in inner):
            yield route + key
        yield from _lists(inner, f"{route}{key}.")


def _find_records(value: Any, notes: list[Note]) -> str | None:
    if not (routes := list(_lists(value))):
        return None
    choices = [
        Choice(f"Rows of {route}", {"record_path": route}) for route in routes[:_MOST_CHOICES]
    ]
    choices.append(Choice("One row", {"record_path": "."}))
    hint = 'Set record_path to the list that has the rows, or to "." for all of it as one row.'
    if len(routes) > 1:
        notes.append(
            Note(f"it is read as one row, but holds lists: {listed(routes)}", hint, choices)
        )
        return None
    if len(value) > 1 or routes[0] not in value:
        message = f'the rows are those of "{routes[0]}"; what is around them was left out'
        notes.append(Note(message, hint, choices))
    return routes[0]


def _at(name: str, value: Any, route: str) -> Any:
    """A key may hold points itself, so the longest that fits is taken."""
    rest = "" if route == "." else route
    while rest:
        keys = (
            [k for k in value if f"{rest}.".startswith(f"{k}.")] if isinstance(value, dict) else []
        )
        if not keys:
            hint = f"Its keys there: {listed(value)}." if isinstance(value, dict) else ""
            raise HeadraceError(f'{name} has nothing at "{route}"', hint, about=route)
        key = max(keys, key=len)
        value, rest = value[key], rest[len(key) + 1 :]
    return value
