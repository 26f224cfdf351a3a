"""Changing a file's text only where its values changed.

Printing a parsed file again, even in ruamel's round-trip mode, rewraps and reindents it, and
moves comments when an entry goes. So the parser only says where things are.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from headrace.flow.matching import origins, same
from headrace.flow.spans import Entry, Span, spans
from headrace.flow.spelling import inline, json_block, yaml_entry


def spliced(text: str, old: Any, new: Any, *, is_json: bool, cautious: bool = False) -> str:
    """`text`, which holds `old`, made to hold `new`. The caller reads it back to be sure.

    Cautious writes aliases out, for when what they refer to has changed, and quotes long text.
    """
    root, splicer = spans(text, is_json), _Splicer(text, is_json, cautious)
    edit = splicer.collection(root, old, new, root.start)
    return text[: edit.start] + edit.text + text[edit.end :]


@dataclass(frozen=True)
class _Edit:
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class _Pair:
    """An entry of the new value, and the place and value of the one that it was."""

    key: str | None
    new: Any
    at: int | None
    old: Any


@dataclass(frozen=True)
class _Splicer:
    text: str
    is_json: bool
    cautious: bool

    def collection(self, span: Span, old: Any, new: Any, floor: int) -> _Edit:
        """Comments from `floor` on may belong to its first entry."""
        pairs = list(self._pairs(span, old, new))
        return self._block(span, pairs, floor) if span.kind == "block" else self._flow(span, pairs)

    def _pairs(self, span: Span, old: Any, new: Any) -> Iterator[_Pair]:
        if isinstance(new, list):
            for at, item in zip(origins(old, new), new, strict=True):
                yield _Pair(None, item, at, None if at is None else old[at])
            return
        places = {entry.key: at for at, entry in enumerate(span.entries)}
        # What `<<` merges in stays merged, unless one of its keys has to go.
        merges = "<<" in places and not self.cautious and old.keys() <= new.keys()
        if merges:
            yield _Pair("<<", None, places["<<"], None)
        for key, value in new.items():
            if not (merges and key not in places and key in old and same(old[key], value)):
                yield _Pair(key, value, places.get(key), old.get(key))

    def _inside(self, entry: Entry, pair: _Pair) -> _Edit | None:
        """The edit to an entry's value, unless it has to be written anew."""
        span, old, new = entry.value, pair.old, pair.new
        if same(old, new) and not (self.cautious and span.has_alias()):
            return _Edit(span.end, span.end, "")
        if span.entries and new and type(old) is type(new):
            return self.collection(span, old, new, entry.start)
        is_word = not isinstance(new, dict | list) and "\n" not in str(new)
        if is_word and span.kind == "scalar" and span.start < span.end and span.style in "'\"":
            return _Edit(span.start, span.end, self._in_style(new, span.style))
        return None

    def _in_style(self, value: Any, quote: str) -> str:
        if quote == "'" and isinstance(value, str) and value.isprintable():
            return "'" + value.replace("'", "''") + "'"
        return inline(value, self.is_json or (quote == '"' and isinstance(value, str)))

    def _applied(self, edit: _Edit, start: int, end: int) -> str:
        return self.text[start : edit.start] + edit.text + self.text[edit.end : end]

    def _block(self, span: Span, pairs: list[_Pair], floor: int) -> _Edit:
        """An entry moves or goes with the comments above it and beside it."""
        column = len(self._line_before(span.entries[0].start))
        bounds = list(self._bounds(span, column, floor))
        last_gap = self.text[bounds[-2][1] : bounds[-1][0]] if len(bounds) > 1 else "\n"
        spaced = isinstance(pairs[0].new, dict) and pairs[0].key is None
        usual_gap = "\n" * (last_gap.count("\n") if spaced else 1) + " " * column
        parts = []
        for pair in pairs:
            at = pair.at
            parts.append(self.text[bounds[at - 1][1] : bounds[at][0]] if at else usual_gap)
            if at is None:
                parts.append(yaml_entry(pair.key, pair.new, column, literals=not self.cautious))
            else:
                entry = span.entries[at]
                edit = self._inside(entry, pair) or self._rewritten(entry, pair, column)
                parts.append(self._applied(edit, *bounds[at]))
        return _Edit(bounds[0][0], bounds[-1][1], "".join(parts[1:]))

    def _bounds(self, span: Span, column: int, floor: int) -> Iterator[tuple[int, int]]:
        # Comments that are indented further belong to the entry above them.
        rest = re.compile(rf".*(?:\n(?:[ \t]*\n)* {{{column + 1},}}#.*)*")
        start = span.entries[0].start
        while not self._line_before(start).strip() and start - column > floor:
            above = self._line_before(start - column - 1)
            if not above.startswith(" " * column + "#") or start - len(above) <= floor:
                break
            start -= len(above) + 1
        for entry in span.entries:
            end = next(rest.finditer(self.text, entry.value.end)).end()
            yield start, end
            start = next(re.compile(r"\s*").finditer(self.text, end)).end()

    def _rewritten(self, entry: Entry, pair: _Pair, column: int) -> _Edit:
        end = next(re.compile(".*").finditer(self.text, entry.value.end)).end()
        comment = self.text[entry.value.end : end]
        written = yaml_entry(pair.key, pair.new, column, literals=not self.cautious)
        first, newline, others = written.partition("\n")
        return _Edit(entry.start, end, first + comment + newline + others)

    def _flow(self, span: Span, pairs: list[_Pair]) -> _Edit:
        entries = span.entries
        gaps = [self.text[a.value.end : b.start] for a, b in pairwise(entries)]
        indent = self._line_before(entries[-1].start)
        on_own_line = not indent.strip()
        usual_gap = f",\n{indent}" if on_own_line else ", "
        parts = []
        for pair in pairs:
            entry = None if pair.at is None else entries[pair.at]
            if entry and (edit := self._inside(entry, pair)):
                parts.append(self._applied(edit, entry.start, entry.value.end))
            else:
                key = "" if pair.key is None else f"{inline(pair.key, self.is_json)}: "
                long = self.is_json and on_own_line
                step = "\t" if "\t" in indent else "  "
                value = (
                    json_block(pair.new, indent, step) if long else inline(pair.new, self.is_json)
                )
                parts.append(key + value)
            parts.append(
                gaps[pair.at] if pair.at is not None and pair.at < len(gaps) else usual_gap
            )
        return _Edit(entries[0].start, entries[-1].value.end, "".join(parts[:-1]))

    def _line_before(self, position: int) -> str:
        return self.text[self.text.rfind("\n", 0, position) + 1 : position]
