"""A document as a browser can hold it, and the way back.

A browser's JSON has no dates and only doubles. What it would change travels as text, and what
comes back untouched is replaced by the value that it stood for.
"""

import math
from contextlib import suppress
from decimal import Decimal
from functools import reduce
from pathlib import Path
from typing import Any

from headrace.errors import HeadraceError
from headrace.flow.defaults import outline, tidied
from headrace.flow.document import Doc, FlowFile
from headrace.flow.matching import key_order, origins, same
from headrace.plan.types import NULL, STRING
from headrace.plan.values import text_of, type_of
from headrace.plan.widening import wider

_LARGEST_EXACT = 2**53 - 1


def for_browser(data: Any) -> Doc:
    """Plain JSON with the same meaning. Raises if it is not a flow."""
    document = FlowFile.of(data, Path()).document
    view: Doc = {key: plain(value) for key, value in data.items() if value is not None}
    for key, entries in (("nodes", document.nodes), ("notes", document.notes)):
        if key in view:
            view[key] = [
                _entry(raw) | entry.model_dump(include={"id", "inputs", "text"} & raw.keys())
                for raw, entry in zip(_listed(data[key]), entries, strict=True)
            ]
    if "parameters" in view:
        view["parameters"] = _listed(view["parameters"])
    if "layout" in view:
        view["layout"] = {
            id: [_position(x), _position(y)] for id, (x, y) in document.layout.items()
        }
    return view


def plain(value: Any) -> Any:
    match value:
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case None | bool() | str():
            return value
        case int() if abs(value) <= _LARGEST_EXACT:
            return value
        case float() if math.isfinite(value):
            return value
        case Decimal() if same(float(value), value) and value != int(value):
            return float(value)
        case bytes():
            return value.decode(errors="replace")
    return text_of(value)


def edited(stored: Doc, sent: Doc) -> Doc:
    """`stored` with the edits that made `sent` of its browser form, and no new defaults."""
    seen, nodes = for_browser(stored), _listed(stored.get("nodes") or [])
    typed = [_typed(node) for node in nodes]
    start = stored | {"nodes": typed} if nodes else stored
    result: Doc = _restored(start, tidied(seen, sent), tidied(sent, seen))
    if result.get("nodes"):
        # The types that were added for the browser are needed only if the table was edited.
        as_stored = {
            id(a.get("params")): b.get("params") for a, b in zip(typed, nodes, strict=True)
        }
        result = result | {"nodes": [_with_params(node, as_stored) for node in result["nodes"]]}
    return result


def equivalent(a: Doc, b: Doc) -> bool:
    """Whether two browser forms differ only in the order of keys, and in what is empty."""
    return same(a, _restored(a, outline(a), outline(b)))


def _with_params(node: Doc, as_stored: dict[int, Any]) -> Doc:
    params = as_stored.get(id(node.get("params")))
    return node if params is None else node | {"params": params}


def _restored(stored: Any, seen: Any, sent: Any, is_row: bool = False) -> Any:
    if same(seen, sent):
        return stored
    if all(isinstance(value, list) for value in (stored, seen, sent)):
        return [
            item if at is None else _restored(stored[at], seen[at], item, is_row)
            for at, item in zip(origins(seen, sent), sent, strict=True)
        ]
    if all(isinstance(value, dict) for value in (stored, seen, sent)):
        # What the browser never saw, it did not remove.
        kept = {key: value for key, value in stored.items() if key not in seen}
        renamed = _renamed(seen, sent)
        for key, value in sent.items():
            was = renamed.get(key, key)
            known = was in stored and was in seen
            kept[key] = _restored(stored[was], seen[was], value, key == "rows") if known else value
        # In a typed-in table, the order of the keys is that of the columns.
        moved = key_order(k for k in seen if k in sent) != key_order(k for k in sent if k in seen)
        order = list(sent) if is_row and moved else _merged_order(stored, sent)
        return {key: kept[key] for key in order if key in kept}
    return sent


def _renamed(seen: Doc, sent: Doc) -> dict[str, str]:
    """Each new key that has the value of a key that went, with that key."""
    come, gone = [k for k in sent if k not in seen], [k for k in seen if k not in sent]
    return {new: old for new, old in zip(come, gone, strict=False) if same(sent[new], seen[old])}


def _merged_order(stored: Doc, sent: Doc) -> list[str]:
    """The stored order, with each new key before the one that follows it in `sent`."""
    before: dict[str, list[str]] = {}
    new: list[str] = []
    for key in sent:
        if key in stored:
            before[key], new = new, []
        else:
            new.append(key)
    return [key for old in stored for key in (*before.get(old, ()), old)] + new


def _entry(raw: Doc) -> Doc:
    entry = {key: plain(value) for key, value in _typed(raw).items() if value is not None}
    params = raw.get("params")
    if raw.get("type") == "fill_null" and isinstance(params, dict):
        # This value's type chooses the columns, so 0.50 must stay a number.
        value = params.get("value")
        if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
            entry["params"]["value"] = float(value)
    return entry


def _typed(node: Doc) -> Doc:
    """A typed-in table, with what a browser would lose of its types and order declared."""
    params = node.get("params")
    if node.get("type") != "manual_input" or not isinstance(params, dict):
        return node
    rows = [row for row in _listed(params.get("rows")) if isinstance(row, dict)]
    declared = params.get("types") or {}
    as_text = (
        name
        for row in rows
        for name, value in row.items()
        if not isinstance(value, str) and isinstance(plain(value), str)
    )
    found = {}
    for name in dict.fromkeys(as_text):
        with suppress(HeadraceError):
            types = dict.fromkeys(type_of(row.get(name)) for row in rows)
            found[name] = str(reduce(lambda a, b: wider(a, b) or STRING, types, NULL))
    added: Doc = {}
    if found and isinstance(declared, dict):
        added["types"] = declared | found | declared
    names = list(dict.fromkeys(name for row in rows for name in row))
    if "order" not in params and any(str(name).isdecimal() for name in names):
        # A browser moves keys such as 2026 to the front.
        added["order"] = names
    return node | {"params": params | added} if added else node


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _position(number: float) -> float:
    if not abs(number) < _LARGEST_EXACT:
        return 0
    return int(number) if number.is_integer() else number
