"""Changing a formula token by token, so that texts, comments and spacing stay as they are."""

from collections.abc import Callable, Iterable, Iterator

from headrace.errors import HeadraceError
from headrace.formula.tokens import KEYWORDS, Token, quote_column, tokenize

_END = Token("end", "", 0)
_SIGNS = {"*": "×", "<=": "≤", ">=": "≥", "<>": "≠", "!=": "≠", "==": "="}  # noqa: RUF001
_VALUES = ("number", "text", "parameter")


def columns_in(formula: str) -> list[str]:
    return [token.content for token in _columns(_tokens(formula))]


def with_columns_renamed(formula: str, rename: Callable[[str], str]) -> str:
    columns = ((token, rename(token.content)) for token in _columns(_tokens(formula)))
    changes = ((token, quote_column(new)) for token, new in columns if new != token.content)
    return _replaced(formula, changes)


def readable(formula: str) -> str:
    """The formula to be read, not parsed: with the signs of arithmetic, and no brackets."""
    tokens = _tokens(formula)
    words = (
        (token, token.content if token.kind == "column" else _SIGNS.get(token.key, token.text))
        for token in tokens
    )
    return _replaced(formula, words).strip()


def _tokens(formula: str) -> list[Token]:
    """None if it cannot be read, as then there is no telling what is text."""
    try:
        return tokenize(formula)
    except HeadraceError:
        return []


def _columns(tokens: list[Token]) -> Iterator[Token]:
    padded = [_END, _END, *tokens]
    for earlier, before, token, after in zip(padded, padded[1:], tokens, tokens[1:], strict=False):
        is_name = token.kind == "word" and token.key not in KEYWORDS and after.key != "("
        if token.kind == "column" or (is_name and not _is_grammar(earlier, before, token, after)):
            yield token


def _is_grammar(earlier: Token, before: Token, word: Token, after: Token) -> bool:
    """Whether a word is a type, or a part of a cast, a date or an interval."""
    follows_value = before.kind in (*_VALUES, "column") or before.key in (
        ")",
        "end",
        "null",
        "true",
        "false",
    )
    follows_name = before.kind == "word" and before.key not in KEYWORDS
    is_zone = before.key == "(" and earlier.key == "datetime"
    return follows_value or follows_name or before.key == "::" or after.kind in _VALUES or is_zone


def _replaced(formula: str, changes: Iterable[tuple[Token, str]]) -> str:
    pieces, position = [], 0
    for token, text in changes:
        pieces += [formula[position : token.position], text]
        position = token.end
    return "".join([*pieces, formula[position:]])
