"""Telling what is the same in two versions of a document."""

import re
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from typing import Any

from headrace.plan.values import text_of

# How far ahead an item that changed is looked for.
_WINDOW = 20


def same(a: Any, b: Any) -> bool:
    """Stricter than ==: true is not 1, 0.10 is not 0.1, NaN is NaN, and keys have an order."""
    return a is b or _mark(a) == _mark(b)


def key_order(keys: Iterable[str]) -> list[str]:
    """As a browser holds them: it puts keys that are whole numbers first, rising."""
    return sorted(
        keys, key=lambda key: int(key) if re.fullmatch("0|[1-9][0-9]{0,9}", key) else 1e10
    )


def origins(before: Sequence[Any], after: Sequence[Any]) -> list[int | None]:
    """For each item of `after`, the place in `before` of the item that it was, if any."""
    found: list[int | None] = [None] * len(after)
    free = set(range(len(before)))
    for identify in (_mark, _name):
        places: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for place in sorted(free):
            places[identify(before[place])].append(place)
        places.pop(None, None)
        for at, item in enumerate(after):
            if found[at] is None and (equal := places[identify(item)]):
                free.remove(equal[0])
                found[at] = equal.popleft()
    start = 0
    for at, item in enumerate(after):
        if found[at] is None:
            near = [place for place in range(start, start + _WINDOW) if place in free]
            likeness = {place: _likeness(before[place], item) for place in near}
            found[at] = max(filter(likeness.get, near), key=likeness.__getitem__, default=None)
        if (origin := found[at]) is not None:
            free.discard(origin)
            start = origin + 1
    return found


def _mark(value: Any) -> Hashable:
    match value:
        case dict():
            return "mapping", *((key, _mark(value[key])) for key in key_order(value))
        case list() | tuple():
            return "list", *map(_mark, value)
        case float():
            return "number", text_of(Decimal(repr(value))).removesuffix(".0")
        case int() | Decimal() if not isinstance(value, bool):
            return "number", text_of(value)
    return type(value).__name__, str(value)


def _name(item: Any) -> Hashable:
    name = item.get("id", item.get("name")) if isinstance(item, dict) else None
    return None if name is None else _mark(name)


def _likeness(old: Any, new: Any) -> int:
    """Zero if one cannot be an edit of the other."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return isinstance(old, dict | list) == isinstance(new, dict | list)
    differing = {key for key in {*old, *new} if not same(old.get(key), new.get(key))}
    # Another node in a deleted one's place should not inherit its comments.
    if "id" in differing and differing - {"id", "inputs"}:
        return 0
    return 1 + len(new.keys() - differing)
