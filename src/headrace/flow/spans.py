"""Where each value stands in the text of a YAML or JSON file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from ruamel.yaml import YAML, events

_BEFORE_DASH = re.compile(r"(?:\s|#.*)*")
_COLON = re.compile(r"[ \t]*:?")


@dataclass
class Span:
    kind: Literal["scalar", "alias", "block", "brackets"]
    start: int
    end: int
    entries: list["Entry"] = field(default_factory=list)
    # A scalar's quote, or the | or > before its lines.
    style: str = ""

    def has_alias(self) -> bool:
        return self.kind == "alias" or any(entry.value.has_alias() for entry in self.entries)


@dataclass
class Entry:
    """A key with its value, or an item of a list with its dash."""

    key: str | None
    start: int
    value: Span


def spans(text: str, is_json: bool) -> Span:
    # JSON is YAML but for its tabs.
    stream = iter(YAML(typ="safe", pure=True).parse(text.replace("\t", " ") if is_json else text))
    first = next(event for event in stream if isinstance(event, events.NodeEvent))
    return _span(first, stream, text)


def _span(event: Any, stream: Iterator[Any], text: str) -> Span:
    start, end = event.start_mark.index, event.end_mark.index
    if isinstance(event, events.AliasEvent):
        return Span("alias", start, end)
    if isinstance(event, events.ScalarEvent):
        return Span("scalar", start, start + len(text[start:end].rstrip()), [], event.style or "")
    span = Span("brackets" if event.flow_style else "block", start, end)
    # The parser's marks for dashes and for empty values are not exact, so the text is read.
    position = start if text[start] == "-" else end
    while not isinstance(item := next(stream), events.CollectionEndEvent):
        key, at = None, item.start_mark.index
        if isinstance(event, events.MappingStartEvent):
            key = getattr(item, "value", "")
            position = _past(_COLON, text, item.end_mark.index)
            item = next(stream)
        elif span.kind == "block":
            at = _past(_BEFORE_DASH, text, position)
            position = at + 1
        value = _span(item, stream, text)
        if value.start == value.end:
            value.start = value.end = position
        span.entries.append(Entry(key, at, value))
        position = value.end
    span.end = position if span.kind == "block" else item.end_mark.index
    return span


def _past(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position
