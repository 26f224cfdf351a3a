"""DuckDB gives no parse tree for a PIVOT that finds its own values, but does for its twin that
lists them, which names the same tables and functions."""

import re
from collections.abc import Iterator

import duckdb

# The position and the first word or sign of each token.
_Tokens = list[tuple[int, bytes]]

_WORD = re.compile(rb"\w+|.", re.DOTALL)
_CLAUSES = {b"using", b"group", b"order", b"limit", b"offset", b"union", b"except", b"intersect"}
_QUERY_STARTS = {b"select", b"from", b"with"}
_OPENING, _CLOSING = {b"(", b"[", b"{", b"case"}, {b")", b"]", b"}", b"end"}


def with_values_listed(query: str) -> str:
    """The query with `IN (NULL)` after each PIVOT column that has no list. Nothing is removed."""
    data = query.encode()
    tokens = [
        (at, word[0].lower())
        for at, kind in duckdb.tokenize(query)
        if kind.name != "comment" and (word := _WORD.match(data, at))
    ] + [(len(data), b";")]
    additions = {
        addition
        for index, (_, word) in enumerate(tokens)
        if word in (b"pivot", b"pivot_wider")
        for addition in _additions(tokens[index + 1 :])
    }
    for at, text in sorted(additions, reverse=True):
        data = data[:at] + text + data[at:]
    return data.decode()


def _additions(tokens: _Tokens) -> Iterator[tuple[int, bytes]]:
    own = list(_outermost(tokens))
    # Any ON before the last belongs to a join.
    ons = [place for place, index in enumerate(own) if tokens[index][1] == b"on"]
    if not ons:
        return
    first, is_listed = own[ons[-1]] + 1, False
    for index in own[ons[-1] + 1 :]:
        at, word = tokens[index]
        is_listed |= word == b"in"
        if word == b"in" and {word for _, word in tokens[index + 2 : index + 3]} & _QUERY_STARTS:
            end = next((later for later in own if later > index + 1), index + 1)
            yield from ((tokens[index + 1][0], b"(EXISTS "), (tokens[end][0], b"\n) "))
        if word == b"," or word in _CLAUSES or index == own[-1]:
            if not is_listed and index > first:
                yield from ((tokens[first][0], b"("), (at, b"\n) IN (NULL) "))
            if word != b",":
                return
            first, is_listed = index + 1, False


def _outermost(tokens: _Tokens) -> Iterator[int]:
    """The indexes of the tokens in no brackets, and of the one that ends their statement."""
    depth = 0
    for index, (_, word) in enumerate(tokens):
        if not depth:
            yield index
        depth += (word in _OPENING) - (word in _CLOSING)
        if depth < 0 or word == b";":
            return
