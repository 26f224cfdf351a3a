"""Telling what is the same in two versions of a document."""

import re
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from headrace.plan.values import text_of

# How far from its place an item that changed is looked for.
_WINDOW = 20
_INDEX = re.compile("0|[1-9][0-9]{0,9}")

_Traits = set[tuple[str | None, Hashable]]


def same(a: Any, b: Any) -> bool:
    """Stricter than ==: true is not 1, 0.10 is not 0.1, NaN is NaN, and keys have an order."""
    return a is b or _mark(a) == _mark(b)


def key_order(keys: Iterable[str]) -> list[str]:
    """As a browser holds them: it puts keys that are whole numbers first, rising."""
    return sorted(keys, key=lambda key: int(key) if _INDEX.fullmatch(key) else 1e10)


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
    for *_, at, place in sorted(_candidates(before, after, found, free)):
        if found[at] is None and place in free:
            free.remove(place)
            found[at] = place
    return found


def _candidates(
    before: Sequence[Any], after: Sequence[Any], found: list[int | None], free: set[int]
) -> Iterator[tuple[int, int, int, int]]:
    """Pairs of leftover items, which sort with the most alike first, then the nearest."""
    traits = {place: _traits(before[place]) for place in free}
    expected = -1
    for at, origin in enumerate(found):
        expected = expected + 1 if origin is None else origin
        if origin is None:
            own = _traits(after[at])
            for place in free.intersection(range(expected - _WINDOW, expected + _WINDOW)):
                if likeness := _likeness(traits[place], own):
                    yield -likeness, abs(place - expected), at, place


def _mark(value: Any) -> Hashable:
    match value:
        case str():
            return value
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


def _traits(item: Any) -> _Traits:
    if isinstance(item, dict):
        return {(None, "mapping"), *((key, _mark(value)) for key, value in item.items())}
    return {(None, "list" if isinstance(item, list) else "value")}


def _likeness(old: _Traits, new: _Traits) -> int:
    """Zero if one cannot be an edit of the other."""
    differing = {key for key, _ in old ^ new}
    # Another node in a deleted one's place should not inherit its comments.
    is_another = "id" in differing and differing - {"id", "inputs"}
    return 0 if is_another else len(old & new)
