"""What changed between two versions of a flow, in words."""

from collections import Counter
from collections.abc import Iterator
from difflib import unified_diff
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from headrace.errors import listed, shortened
from headrace.flow.defaults import defaults, settings_model, tidied
from headrace.flow.document import Doc, Document, FlowFile
from headrace.flow.matching import key_order, origins, same
from headrace.flow.spelling import inline
from headrace.plan.values import text_of

MAX_LINES = 50
_WIDEST = 120
# Text with more lines is compared as a whole, because comparing by line is quadratic.
_MOST_TEXT_LINES = 1_000
_SIGNS = {"added": "+", "removed": "-", "changed": "~"}


class Change(BaseModel):
    # None for the flow's own settings, parameters and notes.
    node: str | None
    kind: Literal["added", "removed", "changed"]
    lines: list[str]


def changes(before: Doc, after: Doc) -> list[Change]:
    """Positions, the order of nodes and defaults written out are no change."""
    before, after = _regular(before), _regular(after)
    before, after = tidied(before, after), tidied(after, before)
    found = []
    if lines := _cut(_differences("", _own_settings(before), _own_settings(after))):
        found.append(Change(node=None, kind="changed", lines=lines))
    old, new = _by_id(before), _by_id(after)
    for key, node in new.items():
        if key not in old:
            found.append(Change(node=key[0], kind="added", lines=_description(node)))
        elif not same(old[key], node) and (lines := _cut(_node_differences(old[key], node))):
            found.append(Change(node=key[0], kind="changed", lines=lines))
    return found + [
        Change(node=key[0], kind="removed", lines=_description(node))
        for key, node in old.items()
        if key not in new
    ]


def report(found: list[Change]) -> str:
    lines = []
    for change in found:
        title = "the flow" if change.node is None else f"node {_shown(change.node)}"
        lines += [f"{_SIGNS[change.kind]} {title}", *(f"    {line}" for line in change.lines)]
    return "\n".join(lines)


def _regular(data: Doc) -> Doc:
    """With ids as text and lists as lists, however they were written."""
    return FlowFile.of(data, Path()).document.model_dump(exclude_unset=True, exclude={"layout"})


def _own_settings(document: Doc) -> Doc:
    return {key: value for key, value in (defaults(Document) | document).items() if key != "nodes"}


def _by_id(document: Doc) -> dict[tuple[str, int], Doc]:
    """A draft may use an id twice."""
    nodes, seen = {}, Counter[str]()
    for node in document.get("nodes", []):
        nodes[node["id"], seen[node["id"]]] = node
        seen[node["id"]] += 1
    return nodes


def _split(node: Doc) -> tuple[Doc, Doc]:
    params = node.get("params", {})
    own = {key: value for key, value in node.items() if key not in ("id", "params")}
    return own, params if isinstance(params, dict) else {"params": params}


def _description(node: Doc) -> list[str]:
    return _cut(f"{key}: {_shown(value)}" for part in _split(node) for key, value in part.items())


def _node_differences(old: Doc, new: Doc) -> Iterator[str]:
    (old_own, old_params), (new_own, new_params) = _split(old), _split(new)
    yield from _differences("", old_own, new_own)
    usual = defaults(settings_model(new)) if old.get("type") == new.get("type") else {}
    yield from _differences("", usual | old_params, usual | new_params)


def _differences(path: str, old: Any, new: Any) -> Iterator[str]:
    if same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(f"{path}.{key}" if path else key, old.get(key), new.get(key))
        if path == "rows[1]" and old.keys() == new.keys() and key_order(old) != key_order(new):
            yield f"columns: {_shown(list(old))} → {_shown(list(new))}"
    elif isinstance(old, list) and isinstance(new, list) and not _is_short([*old, *new]):
        yield from _list_differences(path, old, new)
    elif isinstance(old, str) and isinstance(new, str):
        yield from _text_differences(path, old, new)
    else:
        a, b = _shown(old), _shown(new)
        if a == b:
            a, b = (shortened(inline(value, as_json=True)) for value in (old, new))
        yield f"{path}: {a} → {b}"


def _is_short(items: list[Any]) -> bool:
    return not any(isinstance(item, dict) for item in items) and len(inline(items)) <= _WIDEST


def _list_differences(path: str, old: list[Any], new: list[Any]) -> Iterator[str]:
    places = origins(old, new)
    kept = [place for place in places if place is not None]
    for at, (place, item) in enumerate(zip(places, new, strict=True)):
        if place is not None:
            name = item.get("name") if isinstance(item, dict) and path != "rows" else None
            yield from _differences(f"{path}[{name or at + 1}]", old[place], item)
    gone = [old[place] for place in sorted(set(range(len(old))) - set(kept))]
    come = [item for place, item in zip(places, new, strict=True) if place is None]
    for verb, items in (("added", come), ("removed", gone)):
        if any(isinstance(item, dict) for item in items):
            yield from (f"{path}: {verb} {_shown(item)}" for item in items)
        elif items:
            yield f"{path}: {verb} {listed(map(_shown, items))}"
    if kept != sorted(kept):
        yield f"{path}: in another order"


def _text_differences(path: str, old: str, new: str) -> Iterator[str]:
    if 0 < (old + new).count("\n") <= _MOST_TEXT_LINES:
        lines = islice(unified_diff(old.split("\n"), new.split("\n"), n=0, lineterm=""), 2, None)
        yield from (f"{path}: {line[0]} {_shown(line[1:])}" for line in lines if line[0] != "@")
        return
    # Long text is shown from a little before where it starts to differ.
    unequal = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    skip = next(unequal, min(len(old), len(new))) - 30
    if skip > 0 and max(len(old), len(new)) > _WIDEST:
        old, new = f"…{old[skip:]}", f"…{new[skip:]}"
    yield f"{path}: {_shown(old)} → {_shown(new)}"


def _shown(value: Any) -> str:
    if value is None:
        return "(not set)"
    is_bare = isinstance(value, str) and value.isprintable() and value and value == value.strip()
    return shortened(text_of(value) if is_bare else inline(value), _WIDEST)


def _cut(lines: Iterator[str]) -> list[str]:
    shown = list(islice(lines, MAX_LINES))
    more = sum(1 for _ in lines)
    return [*shown, f"… and {more:,} more"] if more else shown
